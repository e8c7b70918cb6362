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

func (a *attempt) Delivery() *record.Delivery { return a.delivery }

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
	// doubtful is set if there is no error, and no proof of a write either.
	doubtful bool
}

// attributeErrors returns a result for each record, from the pipeline's answer and
// from what our processors have noted. It is nil if all went well.
func (a *attempt) attributeErrors(answer error) (results []result) {
	blame := func(offset int64, err error, shared bool) {
		if results == nil {
			results = make([]result, len(a.entries))
		}
		results[a.index(offset)].add(err, shared)
	}
	for offset, err := range a.delivery.Notes.Unrepaired {
		blame(offset, err, false)
	}
	for _, failure := range plugin.Failures(answer) {
		switch failure.Origin.Delivery {
		case nil:
			for i := range a.entries {
				blame(a.entries[i].offset, failure.Err, failure.Shared)
			}
		case a.delivery:
			blame(failure.Origin.Offset, failure.Err, failure.Shared)
		}
	}
	// If the answer may be partial, the records that it leaves out are in doubt.
	if answer != nil && !a.delivery.Checked.PartialAnswers && !a.delivery.Notes.SoleOutput.Load() {
		for i := range a.entries {
			blame(a.entries[i].offset, nil, false)
			results[i].doubtful = results[i].err == nil
		}
	}
	return results
}

// index returns how many of the attempt's records come before an offset.
func (a *attempt) index(offset int64) int {
	i, _ := slices.BinarySearchFunc(a.entries, offset, func(e entry, offset int64) int { return cmp.Compare(e.offset, offset) })
	return i
}

// add keeps the gravest error of all that one Kafka record became.
func (r *result) add(err error, shared bool) {
	kind, known := fault.KindOf(err), fault.KindOf(r.err)
	if kind > known || kind == known && fault.Disposition(err, "") == fault.Stop {
		r.err, r.shared = err, shared
	}
}
