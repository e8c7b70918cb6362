package cdc

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

// cellType is one of Avro's primitive types.
type cellType string

const (
	booleanCell cellType = "boolean"
	intCell     cellType = "int"
	longCell    cellType = "long"
	floatCell   cellType = "float"
	doubleCell  cellType = "double"
	stringCell  cellType = "string"
	bytesCell   cellType = "bytes"
)

var cellTypes = []cellType{booleanCell, intCell, longCell, floatCell, doubleCell, stringCell, bytesCell}

// types chooses each column's type. It never goes by the value, which would
// store 1 and 1.5 differently in one column.
type types struct {
	configured map[string]cellType
	hexBytes   bool // bytes without a schema are in hex, not in base64
}

func readTypes(c plugin.Config) types {
	t := types{configured: map[string]cellType{}}
	for column, name := range plugin.Field(c, "column_types", c.Parsed.FieldStringMap) {
		t.configured[column] = cellType(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(cellTypes, t.configured[column]) {
			c.Failf("column_types", "%q, for column %q, is not one of %v", name, column, cellTypes)
		}
	}
	return t
}

// nameOf is a column's name for an error.
func (t types) nameOf(c column) fault.Private {
	return fault.Name(c.name, c.place, c.declared != nil || t.configured[c.name] != "")
}

// of gives a logical type the one that Avro stores it in.
func (t types) of(c column) cellType {
	if configured, ok := t.configured[c.name]; ok {
		return configured
	}
	if c.declared == nil || c.declared.IsZonedTimestamp() {
		return stringCell
	}
	switch c.declared.Kind {
	case schema.Boolean:
		return booleanCell
	case schema.Int8, schema.Int16, schema.Int32, schema.Date, schema.TimeMillis:
		return intCell
	case schema.Int64, schema.TimeMicros, schema.TimestampMillis, schema.TimestampMicros, schema.TimestampNanos:
		return longCell
	case schema.Float32:
		return floatCell
	case schema.Float64:
		return doubleCell
	case schema.Bytes, schema.Fixed, schema.Decimal:
		return bytesCell
	default:
		return stringCell
	}
}

// appendValue appends the column's value as JSON of its type.
func (t types) appendValue(dst []byte, c column) ([]byte, error) {
	kind := t.of(c)
	switch {
	case c.isNull(), kind == stringCell && c.value.Kind() == '"':
		return append(dst, c.value...), nil
	case kind == stringCell:
		return jsondoc.AppendString(dst, c.value), nil
	case kind == bytesCell:
		data, err := t.parseBytes(c)
		return schema.AppendBytes(dst, data), err
	}

	bits := 64
	if kind == intCell || kind == floatCell {
		bits = 32
	}
	plain := bytes.TrimSpace(jsondoc.Text(c.value)) // sources often quote numbers
	switch kind {
	case intCell, longCell:
		n, err := parseInteger(c, plain, bits)
		return strconv.AppendInt(dst, n, 10), err
	case floatCell, doubleCell:
		f, err := strconv.ParseFloat(string(plain), bits)
		if err != nil { // it quotes the value
			return dst, errors.New("the value is not a number in the type's range")
		}
		return schema.AppendFloat(dst, f, bits), nil
	default:
		b, err := strconv.ParseBool(string(plain))
		if err != nil {
			return dst, errors.New("the value is none of true, false, 1 and 0")
		}
		return strconv.AppendBool(dst, b), nil
	}
}

func parseInteger(c column, plain []byte, bits int) (int64, error) {
	if c.declared != nil && c.declared.Kind.IsTemporal() {
		return c.declared.EpochKind().ParseCount(c.value, bits)
	}
	if n, err := strconv.ParseInt(string(plain), 10, bits); err == nil {
		return n, nil
	}
	if jsondoc.Validate(plain) != nil {
		return 0, errors.New("the text is not a number")
	}
	return schema.ParseInt(plain, bits)
}

func (t types) parseBytes(c column) ([]byte, error) {
	switch {
	case c.declared.Is(schema.Decimal):
		return c.declared.ParseDecimal(c.value)
	case c.declared.Is(schema.Bytes, schema.Fixed), !t.hexBytes:
		return schema.ParseBytes(c.value)
	}
	data, err := hex.AppendDecode(nil, jsondoc.Text(c.value))
	if err != nil || c.value.Kind() != '"' {
		return nil, errors.New("the value is not hexadecimal text")
	}
	return data, nil
}
