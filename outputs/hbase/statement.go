package hbase

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// statement is a DDL or DML record, as JSON text that points into the payload.
// An absent part is nil.
type statement struct {
	table, schema, operation, keys jsontext.Value
	values                         []jsondoc.Member
	hasValues                      bool

	// The records that it wraps, if it is not one itself.
	fields, ddl, dml jsontext.Value
}

// read replaces the statement with the one in doc, and keeps its memory. The
// schema is most of a record, and mostly that of the last one.
func (s *statement) read(doc []byte, lastSchema string) error {
	*s = statement{values: s.values[:0]}
	return jsondoc.Read(doc, func(r *jsondoc.Reader) error {
		return r.Object(func(quoted jsontext.Value) (err error) {
			switch string(jsondoc.Text(quoted)) {
			case "table":
				s.table, err = r.Raw()
			case "schema", "rows_schema":
				s.schema, err = r.RawLike(lastSchema)
			case "op_type":
				s.operation, err = r.Raw()
			case "primary_keys":
				s.keys, err = r.Raw()
			case "change", "rows_values":
				err = s.readValues(r)
			case "fields":
				s.fields, err = r.Raw()
			case "ddl":
				s.ddl, err = r.Raw()
			case "dml":
				s.dml, err = r.Raw()
			default:
				err = r.SkipValue()
			}
			return err
		})
	})
}

func (s *statement) readValues(r *jsondoc.Reader) error {
	if r.PeekKind() != '{' {
		return r.SkipValue()
	}
	s.hasValues, s.values = true, s.values[:0]
	return r.Object(func(name jsontext.Value) error {
		value, err := r.Raw()
		s.values = append(s.values, jsondoc.Member{Name: name, Value: value})
		return err
	})
}

// isDML is generous, so that a damaged DML record does not pass for DDL.
func (s *statement) isDML() bool { return isSet(s.operation) || isSet(s.keys) || s.hasValues }

func isSet(value jsontext.Value) bool { return value != nil && value.Kind() != 'n' }

// deletes tells a delete from an insert or an update, which are alike.
func (s *statement) deletes() (bool, error) {
	if s.operation.Kind() != '"' {
		return false, expected("op_type", "a string", s.operation)
	}
	operation := jsondoc.Text(s.operation)
	for _, name := range []string{"INSERT", "UPDATE", "DELETE"} {
		if bytes.EqualFold(operation, []byte(name[:1])) || bytes.EqualFold(operation, []byte(name)) {
			return name == "DELETE", nil
		}
	}
	return false, errors.New(`"op_type" is none of I, U, D, INSERT, UPDATE and DELETE`)
}

func expected(member, what string, found jsontext.Value) error {
	return fmt.Errorf("expected %s in %q, found %s", what, member, jsondoc.Describe(found.Kind()))
}
