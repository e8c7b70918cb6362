// Package typed finds the type of each value in a JSON payload. A schema may
// be stale or partial, so a nil type, for unknown, is accepted everywhere.
package typed

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Document checks a JSON document and returns its value, with nothing around it.
func Document(doc []byte) (value jsontext.Value, err error) {
	err = jsondoc.Read(doc, func(r *jsondoc.Reader) (err error) {
		value, err = r.Raw()
		return err
	})
	return value, err
}

// Child returns the type of a record's field, a map's values or an array's elements.
func Child(parent *schema.Schema, name string) *schema.Schema {
	if parent.Is(schema.Array, schema.Map) {
		return parent.Items
	}
	return parent.Field(name)
}

// Branch returns the branch of a union that value fits best, and any other type
// as it is. Payloads do not name the branch, so the narrower type wins.
func Branch(s *schema.Schema, value jsontext.Value) *schema.Schema {
	if !s.Is(schema.Union) {
		return s
	}
	var loose *schema.Schema
	for _, branch := range s.Branches {
		if fitsExactly(branch, value) {
			return branch
		}
		if fitsLoosely(branch, value) && (loose == nil || branch.Is(schema.String)) {
			loose = branch
		}
	}
	return loose
}

func fitsExactly(s *schema.Schema, value jsontext.Value) bool {
	switch kind := value.Kind(); {
	case kind == '0':
		return s.Is(schema.Int8, schema.Int16, schema.Int32, schema.Int64) && IsInteger(value)
	case kind == '"' && s.Is(schema.Enum):
		return slices.Contains(s.Symbols, string(jsondoc.Text(value)))
	case kind == '"' && s.Kind.IsTemporal():
		_, err := s.Kind.ParseTemporal(string(jsondoc.Text(value)))
		return err == nil
	case kind == '{' && s.Is(schema.Record):
		members, _ := jsondoc.Members(nil, value) // a broken value fails where it is read
		return len(members) == len(s.Fields) && !slices.ContainsFunc(members, func(m jsondoc.Member) bool {
			return s.Field(string(jsondoc.Text(m.Name))) == nil
		})
	}
	return false
}

func fitsLoosely(s *schema.Schema, value jsontext.Value) bool {
	switch value.Kind() {
	case '0':
		return s.Is(schema.Float32, schema.Float64, schema.Decimal)
	case '"':
		return s.Is(schema.String, schema.UUID, schema.Bytes, schema.Fixed)
	case '{':
		return s.Is(schema.Map, schema.Record)
	case '[':
		return s.Is(schema.Array)
	}
	return false
}

// IsInteger reports whether a number is written with no fraction and no exponent.
func IsInteger(number jsontext.Value) bool {
	return !bytes.ContainsAny(number, ".eE")
}

// Binary returns the bytes that a string stands for, if its type says so.
func Binary(value jsontext.Value, s *schema.Schema) (data []byte, ok bool) {
	if value.Kind() != '"' || !s.Is(schema.Bytes, schema.Fixed) {
		return nil, false
	}
	data, err := base64.StdEncoding.AppendDecode([]byte{}, jsondoc.Text(value))
	return data, err == nil
}
