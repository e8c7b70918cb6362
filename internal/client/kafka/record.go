package kafka

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/record"
)

// RecordOf makes of a fetched record what the kafka input does, but for its Origin.
func RecordOf(r *kgo.Record) record.Record {
	made := record.Record{Key: r.Key, Value: r.Value, Topic: r.Topic, Partition: int64(r.Partition), Offset: r.Offset, Timestamp: r.Timestamp.UnixMilli()}
	for _, h := range r.Headers {
		made.Headers = append(made.Headers, record.Header(h))
	}
	return made
}
