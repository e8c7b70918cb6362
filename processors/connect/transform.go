package connect

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/processors/internal/timestamp"
	"github.com/nekton/nekton/processors/internal/warn"
)

// register adds a transform, with the predicate that any transform may have.
func register[P plugin.Processor](name string, spec *service.ConfigSpec, build func(plugin.Config) P) {
	plugin.RegisterPure(name, spec.Fields(predicateFields()...), withPredicate(build))
}

// registerWarning is register for a transform that logs warnings.
func registerWarning[P plugin.Processor](name string, spec *service.ConfigSpec, build func(plugin.Config, *warn.Once) P) {
	logging := func(log *service.Logger) func(plugin.Config) guarded {
		return withPredicate(func(c plugin.Config) P { return build(c, warn.NewOnce(log)) })
	}
	plugin.RegisterProcessor(name, spec.Fields(predicateFields()...), plugin.LintWith(logging(nil)), func(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
		return logging(res.Logger())(c), nil
	})
}

// registerDated is register for a transform that has a date pattern in patternField.
func registerDated(name string, spec *service.ConfigSpec, patternField string, build func(plugin.Config) plugin.InPlace) {
	timestamp.Register(name, spec.Fields(predicateFields()...), patternField, withPredicate(build))
}

func withPredicate[P plugin.Processor](build func(plugin.Config) P) func(plugin.Config) guarded {
	return func(c plugin.Config) guarded { return guarded{readPredicate(c), build(c)} }
}

// newSpec starts the spec of the processor that stands for a Connect class.
func newSpec(class, summary, description string) *service.ConfigSpec {
	return service.NewConfigSpec().Categories("Mapping").Summary(summary).
		Description("Stands for `" + class + "` in Kafka Connect. " + description)
}

// example is a pipeline of the processors, which are indented as its list items.
func example(processors string) string { return "\npipeline:\n  processors:" + processors + "\n" }

func defaultsField() *service.ConfigField {
	return service.NewBoolField("replace_null_with_default").
		Description("Whether a null field takes its schema's default, if there is one.").Default(true)
}

// requiredNames reads a list that must not be empty.
func requiredNames(c plugin.Config, field string) []string {
	names := c.Names(field)
	if len(names) == 0 {
		c.Failf(field, "must not be empty")
	}
	return names
}

// rewriteObject makes a processor that edits the key's or the value's fields.
// Null passes.
func rewriteObject(src source, edit func(*record.Record, *object) error) plugin.InPlace {
	return func(_ context.Context, rec *record.Record) error {
		o, err := src.objectOrNull(rec)
		if o == nil || err != nil {
			return err
		}
		if err := edit(rec, o); err != nil {
			return err
		}
		o.datum().store(src.part, rec)
		return nil
	}
}

// rewriteWhole makes a processor that replaces the key or the value, null included.
func rewriteWhole(src source, replace func(datum) (datum, error)) plugin.InPlace {
	return func(_ context.Context, rec *record.Record) error {
		d, err := src.whole(rec)
		if err == nil {
			d, err = replace(d)
		}
		if err == nil {
			d.store(src.part, rec)
		}
		return err
	}
}
