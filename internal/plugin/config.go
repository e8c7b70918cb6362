package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// Config reads a component's fields and keeps the first error, so that a
// constructor checks Err once. An optional field that is absent reads as zero.
type Config struct {
	Parsed *service.ParsedConfig
	prefix string
	err    *error
	// linting excuses missing files, which may exist only where the pipeline runs.
	linting bool
}

// NewConfig starts reading parsed.
func NewConfig(parsed *service.ParsedConfig) Config {
	return Config{Parsed: parsed, err: new(error)}
}

// NewLintConfig is NewConfig for a Linter.
func NewLintConfig(parsed *service.ParsedConfig) Config {
	return Config{Parsed: parsed, err: new(error), linting: true}
}

// Err returns the first problem found.
func (c Config) Err() error { return *c.err }

// Linting reports whether files and variables may be missing, as they are away from
// where the pipeline runs.
func (c Config) Linting() bool { return c.linting }

// Check records err, if it is not nil, as a problem with a field.
func (c Config) Check(name string, err error) {
	if err != nil {
		c.record(fmt.Errorf("%s: %w", name, err))
	}
}

// record keeps an error that starts with a field's name.
func (c Config) record(err error) {
	if excused := c.linting && errors.Is(err, fs.ErrNotExist); !excused && *c.err == nil {
		*c.err = fmt.Errorf("%s%w", c.prefix, err)
	}
}

// Failf records a problem with a field.
func (c Config) Failf(name, format string, args ...any) {
	c.Check(name, fmt.Errorf(format, args...))
}

// Has reports whether a field is set or has a default.
func (c Config) Has(name string) bool { return c.Parsed.Contains(name) }

// In reads the fields of a nested object.
func (c Config) In(name string) Config {
	return c.nested(name, c.Parsed.Namespace(name))
}

func (c Config) nested(name string, parsed *service.ParsedConfig) Config {
	c.Parsed, c.prefix = parsed, c.prefix+name+"."
	return c
}

// Objects reads a list of objects.
func (c Config) Objects(name string) []Config {
	var objects []Config
	for i, parsed := range Field(c, name, c.Parsed.FieldObjectList) {
		objects = append(objects, c.nested(fmt.Sprintf("%s.%d", name, i), parsed))
	}
	return objects
}

// Field reads a field with one of ParsedConfig's getters.
func Field[T any](c Config, name string, get func(...string) (T, error)) T {
	var value T
	if c.Has(name) {
		var err error
		value, err = get(name)
		c.Check(name, err)
	}
	return value
}

// String reads a string exactly as it is written.
func (c Config) String(name string) string { return Field(c, name, c.Parsed.FieldString) }

// NonBlank reads a string that must hold more than spaces, and trims it.
func (c Config) NonBlank(name string) string {
	text := strings.TrimSpace(c.String(name))
	if text == "" {
		c.Failf(name, "must not be empty")
	}
	return text
}

// Bool reads a boolean.
func (c Config) Bool(name string) bool { return Field(c, name, c.Parsed.FieldBool) }

// Int reads an integer that must be at least least.
func (c Config) Int(name string, least int) int {
	n := Field(c, name, c.Parsed.FieldInt)
	if c.Has(name) && n < least {
		c.Failf(name, "must be at least %d, not %d", least, n)
	}
	return n
}

// Duration reads a duration that must be at least least.
func (c Config) Duration(name string, least time.Duration) time.Duration {
	d := Field(c, name, c.Parsed.FieldDuration)
	if c.Has(name) && d < least {
		c.Failf(name, "must be at least %s, not %s", least, d)
	}
	return d
}

// Strings reads a list exactly as it is written.
func (c Config) Strings(name string) []string { return Field(c, name, c.Parsed.FieldStringList) }

// Names reads a list of names that cannot contain commas, such as hosts. An
// item may hold several, so that one environment variable can supply them all.
func (c Config) Names(name string) []string {
	var names []string
	for _, item := range c.Strings(name) {
		for part := range strings.SplitSeq(item, ",") {
			if part = strings.TrimSpace(part); part != "" {
				names = append(names, part)
			}
		}
	}
	return names
}

// Enum reads one of options, in any letter case.
func Enum[T ~string](c Config, name string, options ...T) T {
	text := strings.TrimSpace(c.String(name))
	for _, option := range options {
		if strings.EqualFold(text, string(option)) {
			return option
		}
	}
	if c.Has(name) {
		c.Failf(name, "%q is not one of %v", text, options)
	}
	return ""
}

// PartField is the field that Part reads.
func PartField() *service.ConfigField {
	return service.NewStringEnumField("part", string(record.Value), string(record.Key)).
		Description("Whether to work on the record's value or on its key.").
		Default(string(record.Value))
}

// Part reads the field that PartField declares.
func (c Config) Part() record.Part { return Enum(c, "part", record.Value, record.Key) }
