package connect

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// encoding does the work of the Connect converters that need no decoding step.
type encoding string

const (
	asAuto   encoding = "auto"
	asJSON   encoding = "json"
	asString encoding = "string"
	asBytes  encoding = "bytes"
)

var (
	optionalString = &schema.Schema{Kind: schema.String, Optional: true}
	optionalBytes  = &schema.Schema{Kind: schema.Bytes, Optional: true}
)

func readAsField() *service.ConfigField {
	return service.NewStringAnnotatedEnumField("read_as", map[string]string{
		string(asAuto):   "JSON if it is valid JSON or starts with `{`, and otherwise text.",
		string(asJSON):   "JSON, as `JsonConverter` reads it without schemas.",
		string(asString): "Text, even if it looks like JSON, as `StringConverter` reads it.",
		string(asBytes):  "Bytes, as `ByteArrayConverter` reads them.",
	}).Description("How to read a whole key or value that has no schema.").Default(string(asAuto))
}

// source is how a transform reads its input.
type source struct {
	part     record.Part
	encoding encoding
	defaults bool // null fields take their defaults
}

// readSource reads those of part, read_as and replace_null_with_default that a
// transform has.
func readSource(c plugin.Config) source {
	src := source{part: record.Value, encoding: asJSON, defaults: c.Bool("replace_null_with_default")}
	if c.Has("part") {
		src.part = c.Part()
	}
	if c.Has("read_as") {
		src.encoding = plugin.Enum(c, "read_as", asAuto, asJSON, asString, asBytes)
	}
	return src
}

// whole reads the part as one value of any type.
func (src source) whole(rec *record.Record) (datum, error) {
	s, err := src.part.Schema(rec)
	if err != nil {
		return datum{}, err
	}
	data, as := src.part.Get(rec), src.encoding
	switch {
	case len(data) > jsondoc.MaxBytes:
		return datum{}, fmt.Errorf("the %s has %d bytes; the limit is %d MiB", src.part, len(data), jsondoc.MaxBytes>>20)
	case s != nil:
		as = asJSON
	case as == asString:
		s = optionalString
	case as == asBytes:
		s = optionalBytes
	}
	switch {
	case data == nil:
		return datum{null, s}, nil
	case as == asString:
		return datum{jsondoc.AppendString(nil, data), s}, nil
	case as == asBytes:
		return datum{jsondoc.AppendString(nil, base64.StdEncoding.EncodeToString(data)), s}, nil
	}
	doc := trimmed(src.part.JSON(rec))
	switch err := jsondoc.Validate(doc); {
	case err == nil:
		return datum{doc, s}, nil
	case as == asJSON || bytes.HasPrefix(doc, []byte("{")):
		return datum{}, fmt.Errorf("the %s: %w", src.part, err)
	case !utf8.Valid(data):
		return datum{}, fmt.Errorf("the %s is neither JSON nor UTF-8 text; decode it first, or set read_as", src.part)
	}
	return datum{jsondoc.AppendString(nil, data), optionalString}, nil
}

// objectOrNull reads the part as an object, or returns nil if it is null.
func (src source) objectOrNull(rec *record.Record) (*object, error) {
	d, err := src.unchecked(rec)
	if err != nil || d.isNull() {
		return nil, err
	}
	o, err := d.object()
	if err != nil {
		return nil, fmt.Errorf("the %s: %w", src.part, err)
	}
	if src.defaults {
		o.fillDefaults()
	}
	return o, nil
}

// object reads the part for a transform that, in Connect too, fails on null.
func (src source) object(rec *record.Record) (*object, error) {
	o, err := src.objectOrNull(rec)
	switch {
	case o != nil || err != nil:
		return o, err
	case src.part == record.Key:
		return nil, fmt.Errorf("the %s is null, so it has no fields", src.part)
	}
	return nil, fmt.Errorf("the %s is null, so it has no fields; to let tombstones pass, set predicate.type to %s and negate to true", src.part, recordIsTombstone)
}

// unchecked returns the part for a caller that goes on to parse it.
func (src source) unchecked(rec *record.Record) (datum, error) {
	s, err := src.part.Schema(rec)
	if data := src.part.Get(rec); data != nil {
		return datum{trimmed(src.part.JSON(rec)), s}, err
	}
	return datum{null, s}, err
}

func trimmed(doc []byte) []byte { return bytes.Trim(doc, " \t\r\n") }
