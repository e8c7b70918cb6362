package connect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_cast", castSpec(), newCast) }

var castTargets = []schema.Kind{
	schema.Int8, schema.Int16, schema.Int32, schema.Int64, schema.Float32, schema.Float64, schema.Boolean, schema.String,
}

func castSpec() *service.ConfigSpec {
	return newSpec("Cast", "Changes the type of top-level fields, or of the whole key or value.",
		"Java's rules apply. A number that is too large for an integer type wraps around, text that is too large fails, and any text but `true` is false. Dates and times become their count from 1970; Connect's own three become ISO 8601 when cast to a string. The new type is recorded in the schema, even for plain JSON, where an absent field becomes null. Tombstones and nulls pass unchanged.").
		Fields(
			plugin.PartField(),
			service.NewStringListField("spec").
				Description("Pairs written as `field:type`, or one type alone for the whole key or value. The types are `int8`, `int16`, `int32`, `int64`, `float32`, `float64`, `boolean` and `string`."),
			defaultsField(),
			readAsField(),
		).
		Example("Numbers from text", "", example(`
    - connect_cast:
        spec: ["total:float64", "lines:int32"]`))
}

// cast is the type that a value becomes.
type cast schema.Kind

func newCast(c plugin.Config) plugin.InPlace {
	src, spec := readSource(c), requiredNames(c, "spec")
	var names []string
	casts := map[string]cast{}
	for _, item := range spec {
		name, target, paired := strings.Cut(item, ":")
		if !paired {
			if len(spec) > 1 {
				c.Failf("spec", "%q casts the whole %s, so it must stand alone; write field:type for a field", item, src.part)
			}
			return castWhole(src, readCast(c, item))
		}
		if name = strings.TrimSpace(name); casts[name] == "" {
			names = append(names, name)
		}
		casts[name] = readCast(c, target)
	}

	derive := cached(func(s *schema.Schema) (*schema.Schema, error) {
		for _, name := range names {
			field, err := casts[name].schema(s.Field(name))
			if err != nil {
				return nil, inField(name, err)
			}
			s = retyped(s, name, field)
		}
		return s, nil
	})
	return rewriteObject(src, func(_ *record.Record, o *object) (err error) {
		for _, name := range names {
			if err := o.update(name, casts[name].value); err != nil {
				return err
			}
		}
		o.schema, err = derive(o.schema)
		return err
	})
}

func readCast(c plugin.Config, name string) cast {
	kind := schema.Kind(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(castTargets, kind) {
		c.Failf("spec", "the type %q is not one of %v", name, castTargets)
	}
	return cast(kind)
}

func castWhole(src source, to cast) plugin.InPlace {
	derive := cached(to.schema)
	return rewriteWhole(src, func(d datum) (result datum, err error) {
		if d.isNull() {
			return d, nil
		}
		if result.json, err = to.value(d); err != nil {
			return d, fmt.Errorf("the %s: %w", src.part, err)
		}
		result.schema, err = derive(d.schema)
		return result, err
	})
}

func (to cast) schema(former *schema.Schema) (*schema.Schema, error) {
	s := ofKind(schema.Kind(to), former)
	if fallback := (datum{null, former}).orDefault(); !fallback.isNull() {
		value, err := to.value(fallback)
		if err != nil {
			return nil, fmt.Errorf("the schema's default: %w", err)
		}
		s.Default = string(value)
	}
	return s, nil
}

func (to cast) value(d datum) (jsontext.Value, error) {
	target := schema.Kind(to)
	var n number
	switch kind := d.kind(); {
	case kind == schema.Array, kind == schema.Map, kind == schema.Record, kind == schema.Bytes && target != schema.String:
		return nil, fmt.Errorf("the type %s cannot be cast to %s", kind, target)
	case target == schema.String:
		return jsondoc.AppendString(nil, d.text()), nil
	case kind == schema.String:
		return to.parse(string(jsondoc.Text(d.json)))
	case d.json.Kind() == 't':
		n.text = "1"
	case d.json.Kind() == 'f':
		n.text = "0"
	default:
		n = d.number(kind)
	}
	if target == schema.Boolean {
		return strconv.AppendBool(nil, n.integer(64) != 0), nil
	}
	return n.as(target), nil
}

func (to cast) parse(text string) (jsontext.Value, error) {
	target := schema.Kind(to)
	if target == schema.Boolean {
		return strconv.AppendBool(nil, strings.EqualFold(text, "true")), nil
	}
	if bits := integerBits[target]; bits > 0 {
		if n, err := strconv.ParseInt(text, 10, bits); err == nil {
			return strconv.AppendInt(nil, n, 10), nil
		}
	} else if n, ok := parseFloat(text); ok {
		return n.as(target), nil
	}
	return nil, fmt.Errorf("the text is not a number that fits %s", target)
}
