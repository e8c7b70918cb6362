package connect

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() {
	plugin.RegisterProcessor("connect_filter", filterSpec(), lintFilter, func(c plugin.Config, _ *service.Resources) (plugin.Processor, error) {
		return guarded{readPredicate(c), drop{}}, nil
	})
}

func filterSpec() *service.ConfigSpec {
	return newSpec("Filter", "Drops the records that a predicate selects.",
		"A message that has already failed is never dropped, so its failure still reaches the input. Tombstones are treated like any other record.").
		Fields(predicateFields()...).
		Example("Drop tombstones", "", example(`
    - connect_filter:
        predicate: {type: record_is_tombstone}`)).
		Example("Keep one family of topics", "", example(`
    - connect_filter:
        predicate: {type: topic_name_matches, pattern: 'orders\..*'}
        negate: true`))
}

func lintFilter(c plugin.Config) (warnings []string) {
	if readPredicate(c) == nil {
		return []string{"without a predicate, connect_filter drops every record"}
	}
	return nil
}

type drop struct{}

func (drop) Process(_ context.Context, _ *record.Record, out []*record.Record) ([]*record.Record, error) {
	return out, nil
}
