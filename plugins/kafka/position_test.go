package kafka

import (
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/plugin/status"
)

// idlePartition returns a partition that has no worker, so that the test is its worker.
func idlePartition(t *testing.T, conf inputConfig) *partition {
	client, err := kgo.NewClient(kgo.SeedBrokers("127.0.0.1:0")) // which is never dialled
	require.NoError(t, err)
	t.Cleanup(client.Close)
	conf.budget, conf.batching.bytes = 1<<20, unlimited
	c := &consumer{reader: newReader(&conf, service.MockResources(), status.New().Reporter(thePipeline), nil), client: &kafka.Client{Client: client}}
	p := &partition{topicPartition: topicPartition{"t", 0}, consumer: c, next: kgo.EpochOffset{Offset: unknownOffset}, newest: unknownOffset}
	c.owned = map[topicPartition]*partition{p.topicPartition: p}
	return p
}

func fetchOf(err error, offsets ...int64) kgo.Fetch {
	fetched := kgo.FetchPartition{Err: err}
	for _, offset := range offsets {
		fetched.Records = append(fetched.Records, &kgo.Record{Offset: offset})
	}
	return kgo.Fetch{Topics: []kgo.FetchTopic{{Topic: "t", Partitions: []kgo.FetchPartition{fetched}}}}
}

// finishAll returns the offsets of each queued batch, and the position after it.
func finishAll(p *partition) (batches [][]int64, positions []int64) {
	for batch, _ := p.take(); batch != nil; batch, _ = p.take() {
		var offsets []int64
		for _, e := range batch {
			offsets = append(offsets, e.offset)
		}
		p.advance(&batch[len(batch)-1])
		next, _ := p.position()
		batches, positions = append(batches, offsets), append(positions, next)
	}
	return batches, positions
}

// The broker loses offsets 12 to 14 while they are queued, and gives 12 and 13 to new records.
func TestALogThatLosesItsEndUnderQueuedRecords(t *testing.T) {
	old, renewed := fetchOf(nil, 10, 11, 12, 13, 14), fetchOf(nil, 12, 13)
	loss := fetchOf(&kgo.ErrDataLoss{ConsumedTo: 15, ResetTo: 12})
	for name, polls := range map[string][]kgo.Fetches{
		"the loss comes alone":            {{old}, {loss}, {renewed}},
		"the loss comes with new records": {{old}, {renewed, loss}}, // in franz-go's order
	} {
		run := func(t *testing.T, conf inputConfig) (batches [][]int64, positions []int64) {
			p := idlePartition(t, conf)
			for _, fetches := range polls {
				p.consumer.receive(t.Context(), fetches)
			}
			return finishAll(p)
		}
		t.Run(name, func(t *testing.T) {
			batches, positions := run(t, inputConfig{batching: batching{count: unlimited}})
			assert.Equal(t, [][]int64{{10, 11, 12, 13, 14}, {12, 13}}, batches)
			assert.Equal(t, []int64{12, 14}, positions)

			_, positions = run(t, inputConfig{batching: batching{count: 1}})
			assert.Equal(t, []int64{11, 12, 12, 12, 12, 13, 14}, positions)

			batches, _ = run(t, inputConfig{batching: batching{count: unlimited}, stopOnMissed: true})
			assert.Equal(t, [][]int64{{10, 11, 12, 13, 14}}, batches)
		})
	}
}

func TestThePositionFollowsAJumpOnceTheQueueIsFinished(t *testing.T) {
	for to, want := range map[int64][]int64{60: {11, 60}, 11: {11, 11}, 0: {0, 0}} {
		p := idlePartition(t, inputConfig{batching: batching{count: 1}})
		p.consumer.receive(t.Context(), kgo.Fetches{fetchOf(nil, 10, 11)})
		p.jumpTo(kgo.EpochOffset{Offset: to})
		next, _ := p.position()
		assert.Equal(t, min(to, 10), next)
		_, positions := finishAll(p)
		assert.Equal(t, want, positions)
	}
}
