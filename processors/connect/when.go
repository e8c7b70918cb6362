package connect

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

func init() {
	plugin.RegisterProcessor("connect_when", whenSpec(), plugin.LintWith(requiredPredicate), newWhen)
}

func whenSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Composition").
		Summary("Runs other processors on the records that a Kafka Connect predicate selects.").
		Description("Every `connect_*` processor has a `predicate` of its own; this gives one to any other. The processors get one message at a time, so order is kept. Tombstones are treated like any other record.").
		Fields(predicateFields()...).
		Field(service.NewProcessorListField("processors").Description("What to run on each selected record.")).
		Example("Unwrap some topics", "", example(`
    - connect_when:
        predicate: {type: topic_name_matches, pattern: 'qlik\..*'}
        processors:
          - qlik_extract_new_record_state: {}`))
}

func requiredPredicate(c plugin.Config) predicate {
	if !c.Has("predicate") {
		c.Failf("predicate", "is needed")
	}
	return readPredicate(c)
}

type when struct {
	guarded
	service.Closer
	masks bool
}

// Masks implements plugin.Masker. A record that has failed never reaches the children.
func (w when) Masks() bool { return w.masks }

func newWhen(c plugin.Config, _ *service.Resources) (plugin.Processor, error) {
	selects := requiredPredicate(c)
	if err := c.Err(); err != nil {
		return nil, err
	}
	children := c.Children("processors")
	return when{guarded{selects, children}, children, c.ListsMasker("processors")}, nil
}
