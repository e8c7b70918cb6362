// Package timeconv converts a record's dates and times between text, epoch
// numbers and logical types. It is the logic of the timestamp converters.
package timeconv

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/java/date"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Target is what a value becomes.
type Target string

// The targets, as Kafka Connect spells them.
const (
	String    Target = "string"
	Unix      Target = "unix"
	Date      Target = "Date"
	Time      Target = "Time"
	Timestamp Target = "Timestamp"
)

// Options says what to convert and how.
type Options struct {
	Fields []string // top-level names; none means the whole document
	Target Target
	// Format reads and prints text. Without one, ISO 8601 spellings are read.
	Format *date.Pattern

	ReadUnit, WriteUnit time.Duration // of epoch numbers

	Millis      bool // Time and Timestamp hold milliseconds, not microseconds
	IgnoreTail  bool // text may go on after Format ends
	ReplaceNull bool // null takes the schema's default
	// TowardsEpoch rounds as Kafka does, which holds an epoch number in
	// milliseconds and divides towards zero.
	TowardsEpoch bool
}

// Converter is safe for concurrent use.
type Converter struct {
	Options
	kind    schema.Kind
	plans   *schema.Cache[plan]
	whole   *schema.Cache[*schema.Schema]
	byField []*schema.Cache[*schema.Schema] // each retypes one of Fields
}

// New returns a Converter. The String target needs a Format.
func New(options Options) *Converter {
	c := &Converter{Options: options, kind: options.Kind()}
	c.whole, c.plans = schema.NewCache(c.retype), schema.NewCache(c.plan)
	for _, name := range c.Fields {
		c.byField = append(c.byField, schema.NewCache(func(s *schema.Schema) *schema.Schema {
			return s.WithField(name, c.retype(s.Field(name)))
		}))
	}
	return c
}

// Convert returns a key or a value with its times converted, and its new schema.
func (c *Converter) Convert(doc []byte, s *schema.Schema) ([]byte, *schema.Schema, error) {
	if len(c.Fields) == 0 {
		return c.convertWhole(doc, s)
	}
	return c.convertFields(doc, s)
}

func (c *Converter) convertWhole(doc []byte, s *schema.Schema) ([]byte, *schema.Schema, error) {
	value := jsontext.Value(bytes.TrimSpace(doc))
	if c.isBareText(value, s) {
		value = jsondoc.AppendString(nil, value)
	}
	value, err := c.Append(nil, value, s)
	if err != nil {
		return nil, nil, err
	}
	return value, c.whole.Get(s), nil
}

// isBareText reports whether a whole key or value is text without JSON's quotes. Digits
// such as 20200131 count as text if they fit Format, unless there is a schema or the
// target is String, where Format describes the output.
func (c *Converter) isBareText(value jsontext.Value, s *schema.Schema) bool {
	if jsondoc.Validate(value) != nil {
		return true
	}
	if value.Kind() != '0' || s != nil || c.Format == nil || c.Target == String {
		return false
	}
	_, err := c.Format.Parse(string(value))
	return err == nil
}

// convertFields copies the text between the converted values as it is.
func (c *Converter) convertFields(doc []byte, s *schema.Schema) ([]byte, *schema.Schema, error) {
	const growthPerField = 16
	p := c.plans.Get(s)
	out, copied := make([]byte, 0, len(doc)+growthPerField*len(c.Fields)), 0
	var few [16]bool
	present := append(few[:0], make([]bool, len(c.Fields))...)
	var r jsondoc.Reader
	if err := r.Begin(doc); err != nil {
		return nil, nil, err
	}
	err := r.End(r.Values(func(name []byte, value jsontext.Value) (err error) {
		i := c.fieldNamed(name)
		if i < 0 {
			return nil
		}
		end := int(r.InputOffset())
		if out, err = c.Append(append(out, doc[copied:end-len(value)]...), value, p.fields[i]); err != nil {
			return fmt.Errorf("field %q: %w", c.Fields[i], err)
		}
		present[i], copied = true, end
		return nil
	}))
	if err != nil {
		return nil, nil, err
	}
	out = append(out, doc[copied:]...)
	if !slices.Contains(present, false) {
		return out, p.converted, nil
	}
	for i := range c.Fields {
		if present[i] || p.fields[i] != nil {
			s = c.byField[i].Get(s)
		}
	}
	return out, s, nil
}

func (c *Converter) fieldNamed(name []byte) int {
	for i, field := range c.Fields {
		if field == string(name) {
			return i
		}
	}
	return -1
}

// plan is what converting Fields needs to know of a record's schema.
type plan struct {
	fields    []*schema.Schema // the type of each of Fields, or nil
	converted *schema.Schema   // the record's schema once all of Fields are converted
}

func (c *Converter) plan(s *schema.Schema) plan {
	p := plan{converted: s}
	for i, name := range c.Fields {
		p.fields, p.converted = append(p.fields, s.Field(name)), c.byField[i].Get(p.converted)
	}
	return p
}
