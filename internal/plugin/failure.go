package plugin

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// Masker is a Processor whose work must not be skipped. A record that it fails
// on, or that has failed before reaching it, goes on without its payload, and no
// output of ours writes it, whatever becomes of its error.
type Masker interface {
	Processor
	Masks() bool
}

// whyWithheld returns the error of a record that a Masker has not masked, or nil.
func whyWithheld(r *record.Record) error {
	for _, failure := range r.Failures {
		if failure.Withheld {
			return failure.Err
		}
	}
	// A branch masks a copy, and the original goes on with no sign of that.
	if r.Origin.Delivery != nil && !r.Origin.Checked.Acknowledgements {
		return r.Origin.Notes.Withheld(r.Origin.Offset)
	}
	return nil
}

// fail returns batch[i] with an error that is new, or that it has arrived with.
func (p *processor) fail(batch service.MessageBatch, i int, err error, isNew bool) *service.Message {
	msg, origin := batch[i], originOf(batch[i])
	if msg.GetError() == nil {
		msg.SetError(err)
	}
	var checked record.Checked
	if origin.Delivery != nil {
		checked = origin.Checked
	} else {
		checked = p.checked()
	}
	masker, ok := p.inner.(Masker)
	failure := &record.Failure{Withheld: ok && masker.Masks() && !checked.CatchAfterObfuscate}
	noted := origin.Delivery != nil && !checked.Acknowledgements && (isNew || failure.Withheld)
	if !noted && !failure.Withheld {
		return msg
	}
	failure.Err = FromProcessor(err)
	if failure.Withheld {
		msg.SetBytes(nil)
		msg.MetaSetMut(record.MetaTombstone, false) // or a Benthos output could delete the row
	}
	if noted {
		failure.HasSiblings = i > 0 && originOf(batch[i-1]) == origin || i+1 < len(batch) && originOf(batch[i+1]) == origin
		origin.Notes.Failed(origin.Offset, failure)
	}
	return withFailure(msg, failure)
}
