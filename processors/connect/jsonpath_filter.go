package connect

import (
	"context"
	"errors"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/java/jsonpath"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() { register("connect_jsonpath_filter", jsonPathFilterSpec(), newJSONPathFilter) }

type verdict string

const (
	includeRecord verdict = "include"
	excludeRecord verdict = "exclude"
	failRecord    verdict = "fail"
)

func jsonPathFilterSpec() *service.ConfigSpec {
	return newSpec("io.confluent.connect.transforms.Filter", "Keeps or drops the records whose content matches a JsonPath condition.",
		"[Transforms](../transforms.md#conditions) has the syntax. A tombstone, or a null key, follows `missing_or_null_behavior`.").
		Fields(
			plugin.PartField(),
			service.NewStringField("filter_condition").Description("A path that ends in a filter.").Example("$[?(@.total > 100)]"),
			service.NewStringEnumField("filter_type", string(includeRecord), string(excludeRecord)).
				Description("Whether to keep only the records that match, or to drop those."),
			service.NewStringEnumField("missing_or_null_behavior", string(failRecord), string(includeRecord), string(excludeRecord)).
				Description("What to do with a record in which a field of the condition is missing or null.").Default(string(failRecord)),
		).
		Example("Keep two countries", "", example(`
    - connect_jsonpath_filter:
        filter_condition: $.buyer[?(@.country in ['DE', 'FR'])]
        filter_type: include
        missing_or_null_behavior: exclude`))
}

type jsonPathFilter struct {
	source
	condition          *jsonpath.Condition
	onMatch, onMissing verdict
}

func newJSONPathFilter(c plugin.Config) jsonPathFilter {
	condition, err := jsonpath.Compile(c.NonBlank("filter_condition"))
	c.Check("filter_condition", err)
	return jsonPathFilter{
		readSource(c), condition, plugin.Enum(c, "filter_type", includeRecord, excludeRecord),
		plugin.Enum(c, "missing_or_null_behavior", failRecord, includeRecord, excludeRecord),
	}
}

func (f jsonPathFilter) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	d, err := f.whole(rec)
	if err != nil {
		return nil, err
	}
	matches, err := f.condition.Matches(d.json)
	keep := matches == (f.onMatch == includeRecord)
	switch missing := errors.Is(err, jsonpath.ErrMissing); {
	case missing && f.onMissing == failRecord:
		return nil, fmt.Errorf("in the %s, %w; to keep or drop such records, set missing_or_null_behavior", f.part, err)
	case missing:
		keep = f.onMissing == includeRecord
	case err != nil:
		return nil, fmt.Errorf("the %s: %w", f.part, err)
	}
	if keep {
		out = append(out, rec)
	}
	return out, nil
}
