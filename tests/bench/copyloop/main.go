// Command copyloop copies a topic with nothing but franz-go, in order and at least
// once. It is the ceiling for what nekton can cost.
//
//	copyloop BROKER GROUP SOURCE SINK
package main

import (
	"context"
	"log"
	"math"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	broker, group, source, sink := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	client, err := kgo.NewClient(
		kgo.SeedBrokers(broker), kgo.ConsumerGroup(group), kgo.ConsumeTopics(source),
		kgo.AutoCommitMarks(), kgo.AutoCommitInterval(time.Second),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ManualFlushing(), kgo.MaxBufferedRecords(math.MaxInt32),
	)
	must(err)
	written := func(_ *kgo.Record, err error) { must(err) }
	for ctx := context.Background(); ; {
		fetches := client.PollFetches(ctx)
		must(fetches.Err())
		done := map[int32]kgo.EpochOffset{}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if n := len(p.Records); n > 0 {
				done[p.Partition] = kgo.EpochOffset{Epoch: p.Records[n-1].LeaderEpoch, Offset: p.Records[n-1].Offset + 1}
			}
			for _, r := range p.Records {
				r.Topic = sink
				client.Produce(ctx, r, written)
			}
		})
		must(client.Flush(ctx))
		client.MarkCommitOffsets(map[string]map[int32]kgo.EpochOffset{source: done})
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
