//go:build integration

package bench

import (
	_ "embed"
	"fmt"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hamba/avro/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

//go:embed testdata/event.avsc
var eventSchema string

// shape describes a backlog.
type shape struct {
	records, partitions, eventBytes int
	avro                            bool
}

func standard(records int) shape { return shape{records: records, partitions: 12, eventBytes: 600} }

// rig is the servers that all runs share.
type rig struct {
	b            *testing.B
	kafka        *kafkatest.Real
	registry     *standin.Server
	datasets     map[shape]*dataset
	runs, topics int
	began        time.Time
	// incomplete is set once a run has failed or been left out.
	incomplete    bool
	copyLoopBuilt sync.Once
}

func startRig(b *testing.B) *rig {
	server, err := standin.Start(standin.Options{})
	require.NoError(b, err)
	b.Cleanup(server.Close)
	return &rig{b: b, began: time.Now(), kafka: kafkatest.StartReal(b, "log.segment.delete.delay.ms=0"), registry: server, datasets: map[shape]*dataset{}}
}

// dataset is a topic in which event id stands at offset id/partitions of
// partition id%partitions. It grows under a steady load.
type dataset struct {
	shape
	topic, note string
	keys        [][][]byte // by the partition that Java's producer gives them
	encode      func(event) ([]byte, error)
	producer    *kgo.Client
	b           *testing.B
}

// dataset returns the one topic of this shape that runs share.
func (r *rig) dataset(s shape) *dataset {
	if r.datasets[s] == nil {
		r.datasets[s] = r.newDataset(s)
	}
	return r.datasets[s]
}

func (r *rig) newDataset(s shape) *dataset {
	r.topics++
	d := &dataset{shape: s, topic: fmt.Sprint("source-", r.topics), note: note(s.eventBytes), b: r.b}
	d.keys = make([][][]byte, s.partitions)
	murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic(d.topic)
	for n := range 100_000 {
		key := []byte(strconv.Itoa(n))
		partition := murmur2.Partition(&kgo.Record{Key: key}, s.partitions)
		d.keys[partition] = append(d.keys[partition], key)
	}
	d.encode = func(e event) ([]byte, error) { return json.Marshal(&e) }
	if s.avro {
		id, err := r.registry.Register(d.topic+"-value", standin.Schema{Text: eventSchema})
		require.NoError(r.b, err)
		schema := avro.MustParse(eventSchema)
		d.encode = func(e event) ([]byte, error) {
			body, err := avro.Marshal(schema, e)
			return standin.Frame(id, body), err
		}
	}
	r.kafka.CreateTopic(d.topic, int32(s.partitions))
	d.producer = r.kafka.Client(kgo.DefaultProduceTopic(d.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0), kgo.ProducerBatchMaxBytes(128<<10))
	for d.records = 0; d.records < s.records; {
		d.add()
	}
	require.NoError(r.b, d.producer.Flush(r.b.Context()))
	syscall.Sync() // or the first run would share the machine with the writing of its backlog
	return d
}

// add sends the next event.
func (d *dataset) add() {
	id, partition := d.records, d.records%d.partitions
	d.records++
	keys := d.keys[partition]
	d.producer.Produce(d.b.Context(), &kgo.Record{Partition: int32(partition), Key: keys[id/d.partitions%len(keys)], Value: d.value(int64(id))},
		func(_ *kgo.Record, err error) { assert.NoError(d.b, err) })
}

func (d *dataset) value(id int64) []byte {
	value, err := d.encode(newEvent(id, d.note))
	require.NoError(d.b, err)
	return value
}
