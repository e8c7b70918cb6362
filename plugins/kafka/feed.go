package kafka

import (
	"context"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
)

// fedInput takes the input's place under "nekton replay". It delivers the host's
// feeds as the input delivers batches, but a bad record goes back to the host, and
// is not dead-lettered. It never contacts Kafka.
type fedInput struct {
	deliverer *deliverer
	handover  chan *attempt
	close     context.CancelFunc
	running   sync.WaitGroup
}

func newFedInput(conf inputConfig, res *service.Resources, reporter *status.Reporter) *fedInput {
	conf.onError, conf.deadLetterTopic = fault.DeadLetter, ""
	in := &fedInput{handover: make(chan *attempt)}
	in.deliverer = newDeliverer(&conf, res, reporter.Status(), in.handover)
	in.deliverer.deadLetters = noDeadLetters{}
	ctx, cancel := context.WithCancel(context.Background())
	in.close = cancel
	in.running.Go(func() {
		for {
			select {
			case feed := <-in.deliverer.host.Feeds:
				in.deliver(ctx, feed)
			case <-ctx.Done():
				return
			}
		}
	})
	return in
}

func (in *fedInput) deliver(ctx context.Context, feed *plugin.Feed) {
	defer close(feed.Done)
	batch := make([]entry, len(feed.Records))
	for i, r := range feed.Records {
		batch[i] = entry{key: r.Key, value: r.Value, headers: r.Headers, offset: r.Offset, timestamp: r.Timestamp}
	}
	feed.Failures = map[int64]error{}
	in.deliverer.onPassedOver = func(_ ownership, _ string, bad badRecord) { feed.Failures[bad.offset] = bad.err }
	o := ownership{
		topicPartition: topicPartition{feed.Records[0].Topic, int32(feed.Records[0].Partition)},
		active:         ctx, owned: ctx, lease: feed.Lease,
		holdUp: func(_ *entry, pause func(context.Context)) bool {
			pause(ctx)
			return false
		},
	}
	feed.Err = in.deliverer.deliver(o, batch, func(last *entry) {
		for feed.Finished < len(batch) && batch[feed.Finished].offset <= last.offset {
			feed.Finished++
		}
	})
}

func (*fedInput) Connect(context.Context) error { return nil }

func (in *fedInput) Read(ctx context.Context) (plugin.Attempt, error) {
	select {
	case a := <-in.handover:
		return a, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (in *fedInput) Close(context.Context) error {
	in.close()
	in.deliverer.abandon()
	in.running.Wait()
	return nil
}

type noDeadLetters struct{}

func (noDeadLetters) write(context.Context, topicPartition, []badRecord) error { return nil }
func (noDeadLetters) close()                                                   {}
