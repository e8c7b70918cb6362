package qlik

import (
	"context"
	"fmt"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema/timeconv"
	"github.com/nekton/nekton/processors/internal/timestamp"
)

func init() {
	timestamp.Register("qlik_timestamp_converter", timestampSpec(), "format", newTimestampConverter)
}

func timestampSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Converts dates and times between text, epoch microseconds and real date, time and timestamp types.").
		Description(`An integer counts from 1970, text is parsed, and a value that the schema calls a date, time or timestamp is taken as it is. The new type is recorded in the schema, even for plain JSON, so that sinks write their native type. Digits finer than the target are rounded down.

Tombstones, nulls and absent fields pass unchanged. A message fails if a value has any other type, does not match `+"`format`"+`, or names a day or time that does not exist.`).
		Field(service.NewStringListField("fields").
			Description("Top-level fields to convert. Dots are part of a name. If empty, the whole key or value is converted: it may be JSON or bare text, and becomes JSON.").
			Example([]string{"created_at", "updated_at"}).Default([]string{})).
		Fields(timestamp.ConfigFields(timestamp.Microseconds)...).
		Field(service.NewBoolField("compat").
			Description("Matches data that ReplicateTimestampConverter wrote: `unix` writes milliseconds, `Time` and `Timestamp` hold milliseconds, and text after the end of `format` is ignored.").
			Default(false)).
		Example("Qlik's own spellings", "Unwraps an event and types its date columns. No `format` is needed.", `
pipeline:
  processors:
    - qlik_extract_new_record_state: {}
    - qlik_timestamp_converter:
        fields: [created_at, updated_at]
        target_type: Timestamp
    - qlik_timestamp_converter:
        fields: [birthday]
        target_type: Date
`)
}

func newTimestampConverter(c plugin.Config) plugin.InPlace {
	options := timestamp.ReadOptions(c, c.Strings("fields")...)
	if c.Bool("compat") {
		options.WriteUnit, options.Millis, options.IgnoreTail = time.Millisecond, true, true
	}
	part, converter := c.Part(), timeconv.New(options)
	return func(_ context.Context, rec *record.Record) error {
		doc := part.JSON(rec)
		if doc == nil {
			return nil
		}
		s, err := part.Schema(rec)
		if err != nil {
			return err
		}
		doc, s, err = converter.Convert(doc, s)
		switch {
		case err == nil:
			part.Set(rec, doc, s)
		case len(options.Fields) == 0:
			err = fmt.Errorf("the %s: %w", part, err)
		}
		return err
	}
}
