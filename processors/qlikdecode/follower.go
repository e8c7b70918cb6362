package qlikdecode

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

// failureLifetime is how long a failure to reach the topic stands for all batches,
// so that they do not each hold a thread to find it out.
const failureLifetime = time.Second

// follower reads the metadata topic from its start, from the first catchUp on.
type follower struct {
	topic   string
	cluster kafka.Cluster
	take    func(context.Context, *kgo.Record) error
	log     *service.Logger

	turn      sync.Mutex // for catchUp and close, and the fields of this group
	client    *kafka.Client
	stop      func()
	answered  time.Time // the last answer serves batches that came before this
	lastError error

	mu       sync.Mutex
	next     map[int32]int64 // by partition
	advanced chan struct{}   // closed and replaced when next changes
	trouble  error           // why reading does not advance
	ignored  error           // the latest message that was not metadata
}

// catchUp returns once all that the topic held at the time since has been read.
// Replicate publishes a table's metadata before its rows, so a batch that is in
// hand by then cannot be read with an outdated version.
func (f *follower) catchUp(ctx context.Context, since time.Time) error {
	f.turn.Lock()
	defer f.turn.Unlock()
	if f.answered.After(since) {
		return f.lastError
	}
	asked := time.Now()
	bounded, cancel := context.WithTimeout(ctx, kafka.RequestTimeout)
	defer cancel()
	err := f.readToEnd(bounded)
	if ctx.Err() != nil {
		return plugin.ErrAbandoned
	}
	if err != nil {
		err, asked = fmt.Errorf("metadata topic %q: %w", f.topic, err), time.Now().Add(failureLifetime)
		if fault.KindOf(err) != fault.KindFatal {
			err = handBack(err)
		}
	}
	f.answered, f.lastError = asked, err
	return err
}

func (f *follower) readToEnd(ctx context.Context) error {
	if err := f.start(); err != nil {
		return err
	}
	ends, err := f.list(ctx, kadm.NewClient(f.client.Client).ListEndOffsets)
	if err != nil {
		return err
	}
	if behind, _, _ := f.progress(ends, nil); !behind {
		return nil
	}
	// Retention may have emptied a partition, and one may be new to the client.
	starts, err := f.list(ctx, kadm.NewClient(f.client.Client).ListStartOffsets)
	if err != nil {
		return err
	}
	f.client.ForceMetadataRefresh()
	for {
		behind, advanced, trouble := f.progress(ends, starts)
		if !behind || fault.KindOf(trouble) == fault.KindFatal {
			return trouble
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return errors.Join(errors.New("it has not been read to its end yet"), trouble)
		}
	}
}

func (f *follower) list(ctx context.Context, request func(context.Context, ...string) (kadm.ListedOffsets, error)) (map[int32]kadm.ListedOffset, error) {
	listed, err := request(ctx, f.topic)
	if err == nil {
		err = listed.Error()
	}
	if refusal, ok := errors.AsType[*kadm.AuthError](err); ok {
		err = refusal.Err
	}
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition), err == nil && len(listed[f.topic]) == 0:
		return nil, errors.New("it does not exist; check metadata.topic, or start the Replicate task")
	case err != nil:
		return nil, f.client.Explain(err)
	}
	return listed[f.topic], nil
}

func (f *follower) progress(ends, starts map[int32]kadm.ListedOffset) (behind bool, advanced <-chan struct{}, trouble error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for partition, end := range ends {
		if f.next[partition] = max(f.next[partition], starts[partition].Offset); f.next[partition] < end.Offset {
			return true, f.advanced, f.trouble
		}
	}
	return false, nil, nil
}

func (f *follower) start() (err error) {
	if f.client != nil {
		return nil
	}
	// A transaction's marker may be what ends a partition.
	f.client, err = f.cluster.NewClient(kgo.ConsumeTopics(f.topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.KeepControlRecords())
	if err != nil {
		return err
	}
	f.next, f.advanced = map[int32]int64{}, make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f.follow(ctx) })
	f.stop = func() {
		cancel()
		running.Wait()
		f.client.Close()
	}
	return nil
}

func (f *follower) follow(ctx context.Context) {
	for ctx.Err() == nil {
		fetches := f.client.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			if !f.read(ctx, r) {
				return
			}
		}
		if err := fetches.Err(); err != nil && ctx.Err() == nil {
			f.report(func() { f.trouble = kafka.Classify(err) })
			plugin.Sleep(ctx, plugin.Forever.First)
		}
	}
}

// read passes over no message that a later attempt might read, as when the
// registry is down. It returns false if ctx ends first.
func (f *follower) read(ctx context.Context, r *kgo.Record) bool {
	for failures := 1; r.Value != nil && !r.Attrs.IsControl(); failures++ {
		err := f.take(ctx, r)
		if err == nil {
			break
		}
		if fault.KindOf(err) <= fault.KindBad {
			err = fmt.Errorf("partition %d, offset %d: %w", r.Partition, r.Offset, err)
			f.log.Warnf("Ignoring a message in metadata topic %q, %v", f.topic, err)
			f.report(func() { f.ignored = err })
			break
		}
		if f.report(func() { f.trouble = err }); !plugin.Sleep(ctx, plugin.Forever.Wait(failures)) {
			return false
		}
	}
	f.report(func() { f.next[r.Partition], f.trouble = r.Offset+1, nil })
	return true
}

// report makes a change, and wakes whoever waits for one.
func (f *follower) report(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.advanced)
	f.advanced = make(chan struct{})
}

func (f *follower) lastIgnored() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ignored
}

func (f *follower) close() {
	f.turn.Lock()
	defer f.turn.Unlock()
	if f.stop != nil {
		f.stop()
		f.stop = nil
	}
}

// handBack has the input send the batch again later, so that its wait holds no thread.
func handBack(err error) error { return &fault.TransientError{Err: err, HandBack: true} }
