package connect

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_mask_field", maskFieldSpec(), newMaskField) }

func maskFieldSpec() *service.ConfigSpec {
	return newSpec("MaskField", "Overwrites top-level fields with an empty value of their type, or with a replacement.",
		"The empty values are `\"\"`, `0`, `false`, `[]`, `{}` and the start of 1970. A null field stays null, and in plain JSON an absent one becomes null. Bytes and nested records with a schema cannot be masked, and fail the message. So does a tombstone or a null key, as in Connect.").
		Fields(
			plugin.PartField(),
			service.NewStringListField("fields").Description("The fields to mask. Names are case-sensitive, and dots are part of a name."),
			service.NewStringField("replacement").Description("What to write instead of the empty value. Every masked field must then be a string, or a number if this is one.").Optional(),
			defaultsField(),
		).
		Example("Hide an account number", "The predicate lets tombstones pass.", example(`
    - connect_mask_field:
        fields: [iban]
        replacement: <hidden>
        predicate: {type: record_is_tombstone}
        negate: true`))
}

func newMaskField(c plugin.Config) plugin.InPlace {
	src, fields, mask := readSource(c), requiredNames(c, "fields"), emptyValue
	if c.Has("replacement") {
		mask = replacementValue(c.String("replacement"))
		if c.String("replacement") == "" {
			c.Failf("replacement", "must not be empty; leave it out to mask with empty values")
		}
	}
	derive := ifKnown(func(s *schema.Schema) (*schema.Schema, error) {
		for _, name := range fields {
			if field := s.Field(name); field.Is(schema.Enum, schema.UUID) || field.OrUnknown().IsZonedTimestamp() { // the mask is just text
				s = retyped(s, name, ofKind(schema.String, field))
			}
		}
		return s, nil
	})
	return func(_ context.Context, rec *record.Record) error {
		o, err := src.object(rec)
		if err != nil {
			return err
		}
		for _, name := range fields {
			if err := o.update(name, mask); err != nil {
				return err
			}
		}
		if o.schema, err = derive(o.schema); err == nil {
			o.datum().store(src.part, rec)
		}
		return err
	}
}

func emptyValue(d datum) (jsontext.Value, error) {
	switch kind := d.kind(); {
	case kind.IsTemporal():
		return kind.AppendEpoch(nil, 0), nil
	case kind == schema.String:
		return jsontext.Value(`""`), nil
	case kind == schema.Boolean:
		return jsontext.Value("false"), nil
	case kind == schema.Array:
		return jsontext.Value("[]"), nil
	case kind == schema.Map:
		return jsontext.Value("{}"), nil
	case isNumeric(kind):
		return number{text: "0"}.as(kind), nil
	default:
		return nil, fmt.Errorf("the type %s cannot be masked; remove the field with connect_replace_field", kind)
	}
}

func replacementValue(replacement string) func(datum) (jsontext.Value, error) {
	asText := jsondoc.AppendString(nil, replacement)
	asNumber, isNumber := parseDecimal(replacement)
	return func(d datum) (jsontext.Value, error) {
		switch kind := d.kind(); {
		case kind == schema.String:
			return asText, nil
		case !isNumeric(kind) && !d.isCount(kind):
			return nil, fmt.Errorf("the type %s cannot take a replacement; only strings and numbers can", kind)
		case !isNumber:
			return nil, errors.New("it is a number, and replacement is not")
		case d.isCount(kind):
			return d.schema.EpochKind().AppendEpoch(nil, asNumber.integer(64)), nil
		default:
			return asNumber.as(kind), nil
		}
	}
}
