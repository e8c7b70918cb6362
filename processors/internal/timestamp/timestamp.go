// Package timestamp holds the settings that the timestamp converters share.
package timestamp

import (
	"slices"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/java/date"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema/timeconv"
)

// Precision is the unit of an epoch number.
type Precision string

// The precisions.
const (
	Seconds      Precision = "seconds"
	Milliseconds Precision = "milliseconds"
	Microseconds Precision = "microseconds"
	Nanoseconds  Precision = "nanoseconds"
)

var units = map[Precision]time.Duration{
	Seconds: time.Second, Milliseconds: time.Millisecond, Microseconds: time.Microsecond, Nanoseconds: time.Nanosecond,
}

// ConfigFields declares what ReadOptions reads, with a default for unix_precision.
func ConfigFields(precision Precision) []*service.ConfigField {
	return []*service.ConfigField{
		plugin.PartField(),
		service.NewStringAnnotatedEnumField("target_type", map[string]string{
			string(timeconv.String):    "Text, printed with `format`.",
			string(timeconv.Unix):      "An integer that counts `unix_precision` from 1970.",
			string(timeconv.Date):      "The day in UTC.",
			string(timeconv.Time):      "The time of day in UTC.",
			string(timeconv.Timestamp): "The instant.",
		}).Description("What each value becomes."),
		service.NewStringField("format").
			Description("A Java `SimpleDateFormat` pattern, in UTC and US English, that reads text and prints the `string` target. Without one, text must look like `2020-01-31`, `10:00:00`, `2020-01-31 10:00:00.123456` or `2020-01-31T10:00:00Z`.").
			Example("yyyy-MM-dd HH:mm:ss.SSSSSS").Default(""),
		service.NewStringEnumField("unix_precision", string(Seconds), string(Milliseconds), string(Microseconds), string(Nanoseconds)).
			Description("The unit of integers, both read and written.").Default(string(precision)),
		service.NewBoolField("replace_null_with_default").
			Description("Whether a null that is to be converted takes its schema's default, if there is one.").Default(true),
		CountMillisecondsField(),
	}
}

// ReadOptions reads the settings that every timestamp converter has. A blank
// name among fields is ignored, as Connect spells "the whole value" that way.
func ReadOptions(c plugin.Config, fields ...string) timeconv.Options {
	unit := units[plugin.Enum(c, "unix_precision", Seconds, Milliseconds, Microseconds, Nanoseconds)]
	options := timeconv.Options{
		Target:   plugin.Enum(c, "target_type", timeconv.String, timeconv.Unix, timeconv.Date, timeconv.Time, timeconv.Timestamp),
		ReadUnit: unit, WriteUnit: unit,
		ReplaceNull: c.Bool("replace_null_with_default"),
	}
	for _, name := range fields {
		if name != "" && !slices.Contains(options.Fields, name) {
			options.Fields = append(options.Fields, name)
		}
	}
	if c.String("format") != "" {
		options.Format = ReadPattern(c, "format")
	} else if options.Target == timeconv.String {
		c.Failf("format", "is needed when target_type is string")
	}
	return options
}

// CountMillisecondsField declares the option that ReadPattern reads.
func CountMillisecondsField() *service.ConfigField {
	return service.NewBoolField("count_milliseconds").
		Description("Whether `S` counts milliseconds, as in Java: it prints 120 ms as `120`, and reads `5` as 5 ms. More than three digits are still read as a fraction of a second.").
		Default(false).Advanced()
}

// ReadPattern reads a date pattern.
func ReadPattern(c plugin.Config, field string) *date.Pattern {
	pattern, err := date.Compile(c.String(field))
	if c.Check(field, err); err == nil && c.Bool("count_milliseconds") {
		return pattern.CountingMilliseconds()
	}
	return pattern
}
