package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

const tapTimeout = 30 * time.Second

// maskers are the processors that hide values.
var maskers = []string{"obfuscate", "connect_mask_field"}

// Tapped is a live record, as an output would get it. It has nothing that a processor should have masked.
type Tapped struct {
	record.Position
	// Note says why there is no value to show, if there is none.
	Note    string
	Output  string
	Key     []byte
	Headers []record.Header
	Value   []byte // nil for a tombstone
}

// Tap follows an input's new records through the processors, until ctx ends or show fails.
// It joins no group, and writes nothing.
type Tap struct {
	Setup *pipeline.Setup
	Input pipeline.Input
	// Started is called once no new record can be missed.
	Started func(topics []string)
	Show    func(Tapped) error
}

// HidesKeys reports whether keys and headers are left out. A pipeline that masks its
// values may have a masked field in them too, if its output does not write them.
func (t Tap) HidesKeys() (masks bool) {
	for _, file := range t.Setup.Files() {
		pipeline.Walk(file.Components, func(c *pipeline.Component) { masks = masks || slices.Contains(maskers, c.Name) })
	}
	return masks
}

// Run returns the error that ended it.
func (t Tap) Run(ctx context.Context) error {
	input, err := source.Open(t.Input.Component)
	if err != nil {
		return err
	}
	defer input.Close()
	var findings firstFailure
	sandbox := Prepare(ctx, t.Setup, []pipeline.Input{t.Input}, tapTimeout, func(string) plugin.Findings { return &findings })
	defer sandbox.Close(ctx)
	if findings.err != nil {
		return fmt.Errorf("a processor is not ready: %w", findings.err)
	}
	stream, err := sandbox.Start(ctx, t.Input)
	if err != nil {
		return err
	}
	defer stream.Stop()
	hidesKeys := t.HidesKeys()
	return input.Follow(ctx, func(state source.State) { t.Started(state.Topics) }, func(r *kgo.Record) error {
		at := record.Position{Group: input.Group, Topic: r.Topic, Partition: r.Partition, Offset: r.Offset}
		trace, err := stream.Send(ctx, r)
		if err != nil { // without the last warning, which a processor of Benthos's may have put a payload in
			return fmt.Errorf("%v: %w", at, cmp.Or(errors.Unwrap(err), err))
		}
		for _, tapped := range tappedFrom(trace, hidesKeys) {
			if tapped.Position = at; err == nil {
				err = t.Show(tapped)
			}
		}
		return err
	})
}

func tappedFrom(t *Trace, hidesKeys bool) (all []Tapped) {
	if len(t.Withheld) > 0 {
		return []Tapped{{Note: fmt.Sprintf("not shown: it reaches %v, which is not run here, and masking may follow", t.Withheld[0].At)}}
	}
	if t.Refusal != nil {
		all = append(all, Tapped{Note: "fails: " + plugin.Failures(t.Refusal)[0].Err.Error()})
	}
	readable := func(data []byte) []byte {
		if text, wasEncoded := t.Encoded[string(data)]; wasEncoded {
			return text
		}
		return data
	}
	for _, a := range t.Arrivals {
		r := a.Record
		switch {
		case r.Err != nil:
			all = append(all, Tapped{Note: "fails: " + plugin.FromProcessor(r.Err).Error()})
		case len(r.Failures) > 0: // a catch has cleared it
			all = append(all, Tapped{Note: "not shown: it has failed on the way, and may have missed its masking: " + r.Failures[0].Err.Error()})
		case hidesKeys:
			all = append(all, Tapped{Output: a.At.Name, Value: readable(r.Value)})
		default:
			all = append(all, Tapped{Output: a.At.Name, Key: readable(r.Key), Headers: r.Headers, Value: readable(r.Value)})
		}
	}
	if all == nil {
		return []Tapped{{Note: "dropped by a processor"}}
	}
	return all
}

// firstFailure is the Findings of somebody who only wants to go on.
type firstFailure struct{ err error }

func (f *firstFailure) Failed(err error)       { f.err = cmp.Or(f.err, err) }
func (*firstFailure) Passed(string, ...any)    {}
func (*firstFailure) Warn(string, ...any)      {}
func (*firstFailure) Unchecked(string, ...any) {}
