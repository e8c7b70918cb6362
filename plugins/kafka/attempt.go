package kafka

import (
	"cmp"
	"slices"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// attempt is one trip of some records through the pipeline.
type attempt struct {
	delivery *record.Delivery
	entries  []entry
	answer   chan error
}

func (a *attempt) Len() int { return len(a.entries) }

func (a *attempt) Record(i int, r *record.Record) {
	e := &a.entries[i]
	*r = record.Record{
		Key: e.key, Value: e.value, Headers: e.headers,
		Topic: a.delivery.Topic, Partition: int64(a.delivery.Partition), Offset: e.offset, Timestamp: e.timestamp,
		Origin: record.Origin{Delivery: a.delivery, Offset: e.offset},
	}
}

func (a *attempt) Acknowledge(answer error) {
	select {
	case a.answer <- answer:
	default: // only the first answer counts
	}
}

// result is what became of one record. A nil err means that it was written.
type result struct {
	err error
	// shared is set if the error covers several records, of which any may be at fault.
	shared bool
}

// attributeErrors turns the pipeline's error into a result for each record.
func (a *attempt) attributeErrors(answer error) []result {
	results := make([]result, len(a.entries))
	for _, failure := range plugin.Failures(answer) {
		switch failure.Origin.Delivery {
		case nil:
			for i := range results {
				results[i].add(failure.Err, failure.Shared)
			}
		case a.delivery:
			i, _ := slices.BinarySearchFunc(a.entries, failure.Origin.Offset, func(e entry, offset int64) int { return cmp.Compare(e.offset, offset) })
			results[i].add(failure.Err, failure.Shared)
		}
	}
	return results
}

// add keeps the gravest error of all that one Kafka record became.
func (r *result) add(err error, shared bool) {
	kind, known := fault.KindOf(err), fault.KindOf(r.err)
	if kind > known || kind == known && fault.Disposition(err, "") == fault.Stop {
		r.err, r.shared = err, shared
	}
}
