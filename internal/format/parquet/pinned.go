package parquet

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Pins are the types that top-level columns must have, whatever a schema or a
// value suggests. A nil Pins has none.
type Pins map[string]*declared

// Pin fixes a column's type, which must not be nested.
func (p Pins) Pin(column string, s *schema.Schema, options Options) {
	options.DecimalsToDouble = false // the pin says which it is
	if s.Kind == schema.String {
		s = &schema.Schema{Kind: schema.Union} // which takes any value as its text
	}
	d := declarer{options, map[*schema.Schema]*declared{}}.declare(s)
	d.optional, d.pinned = true, true
	p[column] = d
}

// Pin sets the pins for the documents that follow.
func (r *Row) Pin(pins Pins) { r.pins = pins }

// setPinned is for a value that its pinned type does not take as it stands. It
// accepts other spellings of the same value, such as "2" or 2.0 for 2.
func (v *token) setPinned(text jsontext.Value) error {
	d, plain := v.declared, jsontext.Value(jsondoc.Text(text))
	if !d.source.IsTemporal() && d.kind != kindBinary && jsondoc.Validate(plain) == nil && plain.Kind() != '"' {
		if n, err := schema.ParseInt(plain, 64); err == nil {
			plain = strconv.AppendInt(nil, n, 10)
		}
		var ok bool
		if v.value, ok = d.convert(plain, plain.Kind()); ok {
			v.dataType = d.dataType
			return nil
		}
	}
	return v.errPinned(text.Kind())
}

func (v *token) errPinned(found jsontext.Kind) error {
	return within(fault.Name(v.name, 0, true), fmt.Errorf("is %s by column_types, which cannot hold this value (%s)", v.declared.dataType, jsondoc.Describe(found)))
}
