package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// The errors for a payload that would pass the limits on JSON.
var (
	ErrTooDeep  = fmt.Errorf("the record is nested deeper than the limit of %d levels", jsondoc.MaxDepth)
	ErrTooLarge = fmt.Errorf("the record would pass the limit of %d MiB", jsondoc.MaxBytes>>20)
)

// Expected is the error for a value of the wrong JSON type.
func Expected(what string, found jsontext.Kind) error {
	return fmt.Errorf("expected %s, found %s", what, jsondoc.Describe(found))
}

// AppendBytes appends data in its payload form.
func AppendBytes(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}

// ParseBytes undoes AppendBytes, given a valid JSON value.
func ParseBytes(value jsontext.Value) ([]byte, error) {
	if value.Kind() != '"' {
		return nil, Expected("base64 text", value.Kind())
	}
	data, err := base64.StdEncoding.AppendDecode(nil, jsondoc.Text(value))
	if err != nil {
		return nil, errors.New("the text is not base64")
	}
	return data, nil
}

// ParseCount reads a valid JSON value of a temporal kind as an epoch count of so
// many bits. It undoes AppendEpoch, so only a time of day may be a number.
func (k Kind) ParseCount(value jsontext.Value, bits int) (int64, error) {
	switch kind := value.Kind(); {
	case kind == '0' && k.IsTimeOfDay():
		return ParseInt(value, bits)
	case kind != '"':
		return 0, Expected("a "+string(k)+" as text", kind)
	}
	n, err := k.parseEpochValue(value)
	if err == nil && bits == 32 && n != int64(int32(n)) {
		return 0, fmt.Errorf("the value is out of range for a %s", k)
	}
	return n, err
}

var unknown = &Schema{Kind: Any, Optional: true}

// OrUnknown returns s, or for nil a type that allows anything.
func (s *Schema) OrUnknown() *Schema {
	if s == nil {
		return unknown
	}
	return s
}

// IsVariableDecimal reports whether s is Debezium's VariableScaleDecimal.
func (s *Schema) IsVariableDecimal() bool { return s.Kind == Any && s.Name == VariableScaleDecimal }

// IsZonedTimestamp reports whether s is Debezium's ZonedTimestamp.
func (s *Schema) IsZonedTimestamp() bool {
	return s.Kind == TimestampMicros && s.Name == ZonedTimestamp
}

// Identity is equal for the copies of one record type that differ only in being
// optional or in their default. It is nil for a type without fields.
func (s *Schema) Identity() *Field {
	if len(s.Fields) == 0 {
		return nil
	}
	return &s.Fields[0]
}

// FieldIndex returns a field's position, or -1. It looks at guess first, which
// makes a walk over a payload in the schema's order linear.
func (s *Schema) FieldIndex(name []byte, guess int) int {
	if guess < len(s.Fields) && s.Fields[guess].Name == string(name) {
		return guess
	}
	return s.index(string(name))
}

// lateBranches are the general kinds, which are tried after a union's other branches and
// in this order, since they accept values that those would type better.
var lateBranches = []Kind{Float64, Float32, String, Fixed, Bytes, Map}

// CompareBranches orders a union's branches. A payload does not say which one a
// value came from, so it goes to the first in this order that accepts it.
func CompareBranches(a, b *Schema) int {
	return slices.Index(lateBranches, a.Kind) - slices.Index(lateBranches, b.Kind)
}
