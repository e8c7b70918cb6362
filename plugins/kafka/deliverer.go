package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

var redelivery = plugin.Backoff{First: 10 * time.Millisecond, Max: plugin.Forever.Max}

// answerPatience is how long a batch may be in the pipeline before that counts as
// waiting. Our own outputs say so sooner, and with the cause.
const answerPatience = time.Minute

var errSlow = errors.New("the batch has been there for over a minute")

// What can hold a batch up, beside our own processors and outputs.
var (
	theOutput      = status.Component{Name: "the output", Path: "output"}
	thePipeline    = status.Component{Name: "a processor or the output", Path: "pipeline", Vague: true}
	theDeadLetters = status.Component{Name: "the dead letter topic", Path: "input.kafka.dead_letter_topic"}
)

// ownership is the right to deliver a partition's records.
type ownership struct {
	topicPartition
	// active ends when no further attempt may start, and owned when the one in
	// flight must stop too.
	active, owned context.Context
	lease         *record.Lease
	holdUp        func(first *entry, pause func(context.Context)) (rewound bool)
	// The number of the topic's partitions, now and before some were added.
	partitionsBefore, partitions int32
}

// deliverer sees batches through the pipeline and applies on_error.
type deliverer struct {
	group       string
	onError     fault.Policy
	handover    chan<- *attempt
	growth      *record.Growth
	checked     func() record.Checked
	status      *status.Status
	deadLetters deadLetterWriter // nil without a topic
	retrier     *plugin.Retrier
	log         *service.Logger
	host        *plugin.Host
	// onPassedOver hears of each record that was skipped or dead-lettered.
	onPassedOver func(o ownership, action string, bad badRecord)

	skipped, deadLettered *service.MetricCounter

	abandoned chan struct{}
	abandon   func()
}

type deadLetterWriter interface {
	write(ctx context.Context, source topicPartition, letters []badRecord) error
	close()
}

// badRecord is a record that the pipeline will never accept.
type badRecord struct {
	*entry
	err error
}

func newDeliverer(conf *inputConfig, res *service.Resources, pipeline *status.Status, handover chan<- *attempt) *deliverer {
	d := &deliverer{
		group: conf.group, onError: conf.onError, handover: handover, status: pipeline, growth: record.NewGrowth(max(conf.budget, smallestGrowth)), checked: plugin.CheckedOf(res), log: res.Logger(),
		retrier:      plugin.NewRetrier(res, redelivery),
		skipped:      res.Metrics().NewCounter("nekton_records_skipped"),
		deadLettered: res.Metrics().NewCounter("nekton_records_dead_lettered"),
		abandoned:    make(chan struct{}),
	}
	d.host, d.onPassedOver = plugin.HostOf(res), d.logPassedOver
	d.abandon = sync.OnceFunc(func() { close(d.abandoned) })
	if conf.deadLetterTopic != "" {
		d.deadLetters = newDeadLetterTopic(conf, d.retrier)
	}
	return d
}

// deliver returns nil once every record is written, skipped or dead-lettered,
// or will be fetched again. It calls advance as a prefix of them is done. It returns
// a fatal error for a stop, and a transient one if the ownership ends first.
func (d *deliverer) deliver(o ownership, batch []entry, advance func(last *entry)) error {
	size, failures := len(batch), 0
	stuck := d.status.Reporter(theOutput)
	defer func() { stuck.Clear() }()
	for len(batch) > 0 {
		entries, results, finished, err := d.try(o, batch[:min(size, len(batch))], advance)
		if finished > 0 {
			failures = 0
			stuck.Clear()
		}
		if errors.Is(err, plugin.ErrPaused) {
			continue
		}
		if err != nil {
			return err
		}
		// Whatever follows an unfinished record is sent again after it, even if it
		// was written, so that each key still ends on its last version.
		batch = batch[finished:]
		if finished == len(entries) {
			size = min(2*len(entries), len(batch))
			continue
		}
		// Smaller attempts find the culprit behind an error that names none, and get
		// through an output that fails a whole batch whenever one request fails.
		size = max(1, (len(entries)-finished)/2)
		if sound := slices.IndexFunc(results[finished:], func(r result) bool { return !r.doubtful }); sound > 0 {
			size = sound // alone, they can get a clean answer
		}
		if cause := results[finished].err; fault.KindOf(cause) == fault.KindTransient {
			failures++
			if path, ok := plugin.FailedProcessor(cause); ok && stuck.Component() == theOutput {
				stuck.Clear()
				stuck = d.status.Reporter(status.Component{Name: "the " + path + " processor", Path: "pipeline"})
			}
			if o.holdUp(&batch[0], func(ctx context.Context) {
				d.retrier.Pause(plugin.ReportingTo(ctx, stuck, nil), failures, d.at(o, batch[0].offset, cause))
			}) {
				return nil
			}
		}
	}
	return nil
}

// try makes one attempt once the pipeline is not paused, and applies on_error. It
// returns ErrPaused if a pause has cut it short, and nothing is finished then.
func (d *deliverer) try(o ownership, batch []entry, advance func(last *entry)) (entries []entry, results []result, finished int, err error) {
	defer fault.Recover(&err)
	var leave func()
	if o.owned, leave, err = d.host.Gate.Enter(o.active, o.owned); err != nil {
		return nil, nil, 0, err
	}
	defer leave()
	if entries, results, err = d.send(o, batch); err == nil {
		finished, err = d.applyOnError(o, entries, results)
	}
	if finished > 0 {
		advance(&entries[finished-1])
		d.host.NoteDelivered(o.topic)
	} else if cause := context.Cause(o.owned); fault.KindOf(err) == fault.KindTransient && errors.Is(cause, plugin.ErrPaused) {
		err = cause
	}
	return entries, results, finished, err
}

// send makes one attempt. It returns the entries that were a part of it, which are
// fewer if processors made them too large, and their results, which are nil if all
// went well.
func (d *deliverer) send(o ownership, entries []entry) ([]entry, []result, error) {
	if o.active.Err() != nil || o.lease.Check() != nil {
		return nil, nil, plugin.ErrAbandoned
	}
	a := &attempt{delivery: record.NewDelivery(o.owned, o.topic, o.partition, d.onError), entries: entries, answer: make(chan error, 1)}
	a.delivery.Group, a.delivery.Status, a.delivery.Checked = d.group, d.status, d.checked()
	a.delivery.Lease, a.delivery.Growth = o.lease, d.growth
	a.delivery.PartitionsBefore, a.delivery.Partitions = o.partitionsBefore, o.partitions
	slow := d.status.Reporter(thePipeline)
	defer slow.Clear()
	slow.WaitAfter(answerPatience, d.at(o, entries[0].offset, errSlow))
	answer := d.await(o, a)
	cutShort := a.delivery.End(answer == nil)
	if halted, ok := errors.AsType[*record.Halted](cutShort); ok {
		return nil, nil, fault.Fatal(d.at(o, halted.Offset, halted.Err))
	}
	if errors.Is(answer, errUnanswered) || cutShort != nil {
		return nil, nil, plugin.ErrAbandoned
	}
	results, sent := a.attributeErrors(answer), a.index(min(a.delivery.Last(), entries[len(entries)-1].offset)+1)
	return entries[:sent], results[:min(sent, len(results))], nil
}

var errUnanswered = errors.New("the pipeline did not answer")

// await waits even after the ownership ends: until the answer comes, the batch is
// in the pipeline.
func (d *deliverer) await(o ownership, a *attempt) (answer error) {
	select {
	case d.handover <- a:
	case <-o.active.Done():
		return errUnanswered
	case <-o.owned.Done():
		return errUnanswered
	}
	select {
	case answer = <-a.answer:
		return answer
	case <-a.delivery.Halted():
	case <-d.abandoned:
	}
	select {
	case answer = <-a.answer:
		return answer
	default:
		return errUnanswered
	}
}

// applyOnError applies on_error up to the first record that needs another attempt or
// stops the input, and returns how many records are thereby done with.
func (d *deliverer) applyOnError(o ownership, entries []entry, results []result) (finished int, stop error) {
	var skips, letters []badRecord
	finished = len(entries)
	for i, r := range results {
		if r.doubtful {
			finished = i
			break
		}
		if r.err == nil {
			continue
		}
		kind, bad := fault.KindOf(r.err), badRecord{&entries[i], r.err}
		if kind == fault.KindTransient || kind == fault.KindBad && r.shared && len(entries) > 1 {
			finished = i
			break
		}
		if policy := fault.Disposition(r.err, d.onError); kind == fault.KindBad && policy == fault.Skip {
			skips = append(skips, bad)
		} else if kind == fault.KindBad && policy == fault.DeadLetter && d.deadLetters != nil {
			letters = append(letters, bad)
		} else {
			finished, stop = i, d.stopAt(o, bad)
			break
		}
	}

	if len(letters) > 0 {
		stuck := d.status.Reporter(theDeadLetters)
		defer stuck.Clear()
		if err := d.deadLetters.write(plugin.ReportingTo(record.WithLease(o.owned, o.lease), stuck, o.topicPartition), o.topicPartition, letters); err != nil {
			return 0, err
		}
	}
	d.account(o, "Dead-lettered", letters, d.deadLettered)
	d.account(o, "Skipped", skips, d.skipped)
	return finished, stop
}

func (d *deliverer) stopAt(o ownership, bad badRecord) error {
	err := d.at(o, bad.offset, bad.err)
	if fault.Disposition(bad.err, "") == fault.DeadLetter {
		err = fmt.Errorf("%w; it cannot be dead-lettered, because the kafka input has no dead_letter_topic", err)
	}
	return fault.Fatal(err)
}

func (d *deliverer) account(o ownership, action string, records []badRecord, counter *service.MetricCounter) {
	counter.Incr(int64(len(records)))
	for _, bad := range records {
		d.onPassedOver(o, action, bad)
	}
}

func (d *deliverer) logPassedOver(o ownership, action string, bad badRecord) {
	err := fmt.Errorf("%s %w", action, d.at(o, bad.offset, bad.err))
	d.log.Warn(err.Error())
	d.host.NoteError(err)
	plugin.LogHidden(d.log, bad.err)
}

func (d *deliverer) close() {
	if d.deadLetters != nil {
		d.deadLetters.close()
	}
}

func (d *deliverer) at(o ownership, offset int64, err error) error {
	return &record.PositionError{Position: record.Position{Group: d.group, Topic: o.topic, Partition: o.partition, Offset: offset}, Err: err}
}
