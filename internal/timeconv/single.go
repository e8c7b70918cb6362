package timeconv

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/record/schema"
)

// Value converts one JSON value, whose schema may be nil, for a caller that
// reads and writes the record itself.
func (c *Converter) Value(value jsontext.Value, s *schema.Schema) (jsontext.Value, error) {
	return c.convert(value, s)
}

// Kind returns the type of what Value returns.
func (c *Converter) Kind() schema.Kind { return c.kind() }
