package plugin

import (
	"context"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// step is one processor's work on one batch, which it takes a record at a time.
type step struct {
	*processor
	ctx     context.Context
	current Processor // chosen at the batch's first record
	halt    error     // fails the rest of the batch, so that nothing overtakes
	grown   int       // bytes, since the delivery was last told
	// carrier is the message that the batch came in, on the direct path.
	carrier *service.Message

	working *record.Record // what the processor is given
	before  record.Record  // what that was
	results []*record.Record
}

// process turns a record into s.results. On failure it leaves the record as it was.
func (s *step) process(r *record.Record) error {
	if s.working, s.before = r, *r; s.halt != nil {
		return InProcessor(s.name, s.halt)
	}
	err := s.retrier.Do(s.ctx, s.try)
	if err == nil {
		s.noteGrowth()
		return nil
	}
	if err = s.typed(s.before.Origin, err); fault.KindOf(err) != fault.KindBad {
		s.halt = err
	}
	return InProcessor(s.name, err)
}

func (s *step) try() (err error) {
	defer fault.Recover(&err)
	if s.current == nil {
		chosen := s.inner
		if perBatch, ok := chosen.(PerBatch); ok {
			if chosen, err = perBatch.ForBatch(s.ctx); err != nil {
				return err
			}
		}
		s.current = chosen
	}
	if s.results, err = s.current.Process(s.ctx, s.working, s.results[:0]); err != nil {
		*s.working = s.before
	}
	return err
}

// processMessages appends to out what becomes of a batch of messages.
func (s *step) processMessages(out, batch service.MessageBatch) service.MessageBatch {
	var r record.Record
	for i, msg := range batch {
		switch readMessage(&r, msg); {
		case r.Origin.IsCutOff():
		case r.Err != nil:
			out = append(out, s.fail(batch, i, r.Err, false))
		default:
			out = s.appendOutcome(out, batch, i, s.process(&r))
		}
	}
	return out
}

func (s *step) appendOutcome(out, batch service.MessageBatch, i int, err error) service.MessageBatch {
	if err == nil {
		return s.appendResults(out, batch[i])
	}
	if s.carrier != nil {
		s.carrier.SetError(err) // Benthos counts and logs errors only on the messages that it gave us
	}
	return append(out, s.fail(batch, i, err, true))
}

// processCarrier returns the carrier's message again, or messages if the batch
// leaves the direct path here.
func (s *step) processCarrier(c *carrier, msg *service.Message) service.MessageBatch {
	s.carrier = msg
	s.received.add(len(c.records))
	in := c.records
	out, inPlace := in[:0], true
	for i := 0; i < len(in) && !in[i].Origin.IsCutOff(); i++ {
		err := s.process(&in[i])
		switch {
		case err != nil || slices.ContainsFunc(s.results, func(r *record.Record) bool { return r.Message != nil }):
			c.taken = true
			rest := append(service.MessageBatch{NewMessage(&s.before)}, unpack(in[i+1:])...)
			return s.processMessages(s.appendOutcome(unpack(out), rest, 0, err), rest[1:])
		case inPlace && len(out) == i && len(s.results) == 1 && s.results[0] == &in[i]: // it is where it belongs
			out = in[:i+1]
			continue
		case inPlace && len(s.results) > 1 && len(out)+len(s.results) > i: // or they would overwrite their source, or what is still to come
			out, inPlace = append(make([]record.Record, 0, 2*len(in)), out...), false
		}
		for _, r := range s.results {
			out = append(out, *r)
		}
	}
	if c.steps--; c.steps == 0 || len(out) == 0 {
		c.taken = true
		return unpack(out)
	}
	c.records = out
	s.sent.add(len(out))
	return service.MessageBatch{msg}
}

// noteGrowth tells the delivery how much larger the results are than their source.
func (s *step) noteGrowth() {
	const (
		messageBytes = 600 // about what a message costs beside its payload
		worthTelling = 64 << 10
	)
	grown := -messageBytes - s.before.Size()
	for _, r := range s.results {
		grown += messageBytes + r.Size()
	}
	if s.grown += max(grown, 0); s.grown >= worthTelling {
		s.tellGrowth()
	}
}

func (s *step) tellGrowth() {
	if origin := s.before.Origin; origin.Delivery != nil && s.grown > 0 {
		origin.Grow(origin.Offset, s.grown)
	}
	s.grown = 0
}

// appendResults turns the results back into messages, which derive from msg.
func (s *step) appendResults(out service.MessageBatch, msg *service.Message) service.MessageBatch {
	for i, r := range s.results {
		switch {
		case r.Message != s.before.Message: // Children made it
			out = append(out, messageOf(r))
			continue
		case i == 0:
			writeChanges(msg, &s.before, r)
		}
		result := msg
		if len(s.results) > 1 {
			// Copies share msg's metadata until theirs differs from the first
			// result's. A later step could change msg under them, so it stays behind.
			result = msg.Copy()
			writeChanges(result, s.results[0], r)
		}
		out = append(out, result)
	}
	return out
}
