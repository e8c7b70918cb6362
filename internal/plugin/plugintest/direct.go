package plugintest

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// attempt is a batch of healthy records from one delivery.
type attempt []*record.Record

func (a attempt) Delivery() *record.Delivery     { return a[0].Origin.Delivery }
func (a attempt) Len() int                       { return len(a) }
func (a attempt) Record(i int, r *record.Record) { *r = *a[i] }
func (attempt) Acknowledge(error)                {}

// onItsPath packs a batch if the component is to be tried on the direct path, and
// the kafka input could have sent the batch there.
func (c *Component) onItsPath(batch service.MessageBatch) service.MessageBatch {
	var a attempt
	for _, msg := range batch {
		r := plugin.RecordOf(msg)
		if r.Message, a = nil, append(a, r); !c.Direct || r.Err != nil || r.Origin.Delivery == nil || r.Origin.Delivery != a.Delivery() {
			return batch
		}
	}
	if a == nil {
		return batch
	}
	a.Delivery().Checked = record.Checked{Acknowledgements: true, DirectSteps: 1}
	packed, _ := plugin.Pack(a)
	return packed
}

// directFailures traces an output's answer to a packed batch.
func directFailures(batch service.MessageBatch, answer error) []error {
	failures := make([]error, len(batch))
	for _, failure := range plugin.Failures(answer) {
		for i, msg := range batch {
			if failure.Origin.Delivery == nil || failure.Origin == plugin.RecordOf(msg).Origin {
				failures[i] = failure.Err
			}
		}
	}
	return failures
}
