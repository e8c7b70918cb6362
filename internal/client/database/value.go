package database

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// class is a group of column types that take their values alike.
type class uint8

const (
	classOther class = iota // the server reads the text
	classText
	classBoolean
	classInteger
	classDecimal
	classFloat
	classBytes
	classUUID
	classJSON
	classDate
	classTime
	classWallClock // a timestamp without a zone
	classInstant
)

const debeziumJSON = "io.debezium.data.Json"

var one, zero = []byte("1"), []byte("0")

// Encode turns a JSON value of type s, which may be nil, into what the column takes:
// text, bytes, or nil for null. Equal keys get equal text. The result may point into
// value. zone is the one in which a column without a zone shows an instant.
func (c *Column) Encode(value jsontext.Value, s *schema.Schema, zone *time.Location) ([]byte, error) {
	switch {
	case value[0] == 'n':
		return nil, nil
	case c.array && value[0] == '[':
		return c.appendArray(nil, value, s.OrUnknown().Items, zone)
	case c.array:
		return jsondoc.Text(value), nil
	}
	return c.encodeScalar(value, s, zone)
}

func (c *Column) encodeScalar(value jsontext.Value, s *schema.Schema, zone *time.Location) ([]byte, error) {
	switch c.class {
	case classBoolean:
		return encodeBoolean(value)
	case classInteger:
		return c.encodeInteger(value)
	case classDecimal:
		return c.encodeDecimal(value)
	case classFloat:
		return c.encodeFloat(value)
	case classBytes:
		if s.Is(schema.String) {
			return jsondoc.Text(value), nil
		}
		data, err := schema.ParseBytes(value)
		if data == nil {
			data = []byte{} // which is not null
		}
		return data, err
	case classUUID:
		return bytes.ToLower(jsondoc.Text(value)), nil
	case classJSON:
		return encodeJSON(value, s), nil
	case classDate, classTime, classWallClock, classInstant:
		return c.encodeTemporal(value, s, zone)
	}
	text := jsondoc.Text(value)
	if c.size > 0 && len(text) > c.size && utf8.RuneCount(text) > c.size {
		return nil, fmt.Errorf("the text is longer than %d characters", c.size)
	}
	if c.driver == Postgres && bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("the text has a NUL character, which PostgreSQL cannot store")
	}
	return text, nil
}

func encodeBoolean(value jsontext.Value) ([]byte, error) {
	truth, err := strconv.ParseBool(string(jsondoc.Text(value)))
	switch {
	case err != nil:
		return nil, errors.New("expected true, false, 1 or 0")
	case truth:
		return one, nil
	}
	return zero, nil
}

// encodeJSON takes a string for the JSON that it holds if the source's type says
// so, or if that is an object or an array.
func encodeJSON(value jsontext.Value, s *schema.Schema) []byte {
	if value[0] != '"' {
		return value
	}
	text := jsondoc.Text(value)
	if kind := jsontext.Value(text).Kind(); s.OrUnknown().Name == debeziumJSON || (kind == '{' || kind == '[') && jsondoc.Validate(text) == nil {
		return text
	}
	return value
}

// appendArray appends PostgreSQL's literal for an array.
func (c *Column) appendArray(dst []byte, array jsontext.Value, items *schema.Schema, zone *time.Location) ([]byte, error) {
	dst = append(dst, '{')
	err := jsondoc.Read(array, func(r *jsondoc.Reader) error {
		return r.Array(func() error {
			item, err := r.Raw()
			switch {
			case err != nil:
			case item[0] == 'n':
				dst = append(dst, "NULL"...)
			case item[0] == '[' && c.class != classJSON:
				dst, err = c.appendArray(dst, item, items.OrUnknown().Items, zone)
			default:
				item, err = c.encodeScalar(item, items, zone)
				dst = c.appendElement(dst, item)
			}
			dst = append(dst, ',')
			return err
		})
	})
	return append(bytes.TrimSuffix(dst, []byte(",")), '}'), err
}

func (c *Column) appendElement(dst, data []byte) []byte {
	if c.class == classBytes {
		return fmt.Appendf(dst, `"\\x%x"`, data)
	}
	dst = append(dst, '"')
	for _, b := range data {
		if b == '"' || b == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}
