package connect

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/java/regex"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

type predicateType string

const (
	recordIsTombstone predicateType = "record_is_tombstone"
	topicNameMatches  predicateType = "topic_name_matches"
	hasHeaderKey      predicateType = "has_header_key"
)

func predicateFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewObjectField("predicate",
			service.NewStringAnnotatedEnumField("type", map[string]string{
				string(recordIsTombstone): "The value is null.",
				string(topicNameMatches):  "The whole topic name, as earlier routers left it, matches `pattern`.",
				string(hasHeaderKey):      "A header is named `name`, whatever its value.",
			}).Description("What must be true of the record."),
			service.NewStringField("pattern").Description("A Java regular expression, for `topic_name_matches`.").Optional(),
			service.NewStringField("name").Description("A header's name, for `has_header_key`.").Optional(),
		).Description("Limits the processor to some records. The others pass unchanged.").Optional(),
		service.NewBoolField("negate").
			Description("Whether to work on the records for which `predicate` is false instead.").Default(false),
	}
}

type predicate func(*record.Record) bool

// readPredicate returns nil if there is none.
func readPredicate(c plugin.Config) predicate {
	negate := c.Bool("negate")
	if !c.Has("predicate") {
		if negate {
			c.Failf("negate", "needs a predicate")
		}
		return nil
	}
	holds := readCondition(c.In("predicate"))
	return func(rec *record.Record) bool { return holds(rec) != negate }
}

func readCondition(c plugin.Config) predicate {
	kind := plugin.Enum(c, "type", recordIsTombstone, topicNameMatches, hasHeaderKey)
	option := func(field string, owner predicateType) string {
		text := c.String(field)
		if kind == owner && text == "" {
			c.Failf(field, "is needed for %s", owner)
		} else if kind != owner && c.Has(field) {
			c.Failf(field, "belongs to %s, not %s", owner, kind)
		}
		return text
	}
	pattern, name := option("pattern", topicNameMatches), option("name", hasHeaderKey)

	switch kind {
	case topicNameMatches:
		topics, err := regex.Compile(pattern)
		c.Check("pattern", err)
		return func(rec *record.Record) bool {
			topic := rec.Topic
			return topic != "" && topics.Matches(topic)
		}
	case hasHeaderKey:
		return func(rec *record.Record) bool {
			_, found := rec.Header(name)
			return found
		}
	default:
		return (*record.Record).IsTombstone
	}
}

// guarded runs a processor on the messages that a predicate, if any, selects.
type guarded struct {
	selects predicate
	inner   plugin.Processor
}

func (g guarded) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if g.selects != nil && !g.selects(rec) {
		return append(out, rec), nil
	}
	return g.inner.Process(ctx, rec, out)
}
