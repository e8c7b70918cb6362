//go:build integration

package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// A real worker and the pipeline that is converted from its files take turns at one topic.
func TestIntegrationHandOverAndBack(t *testing.T) {
	const topic, group, partitions, turn = "live.scores", "connect-scores", 3, 300
	w := worldAround(t, kafkatest.StartReal(t).Cluster)
	w.CreateTopic(topic, partitions)
	worker := kafkatest.Worker{
		Properties: "bootstrap.servers=" + w.Address + `
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter`,
		Connectors: []string{strings.NewReplacer(w.fill...).Replace(fixture(t, "handover.properties"))},
		Classpath:  java.Compile(t, kafkatest.WorkerClasspath(t), "testdata/ChannelSinkConnector.java"),
		Sinks:      []string{"ChannelSinkConnector"},
		JVM:        []string{"-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"},
	}
	// produce returns each record as "topic value", under the router's name for the topic.
	produce := func(prefix string) (want []string) {
		var records []*kgo.Record
		for i := range turn {
			value := fmt.Sprint(prefix, i)
			records, want = append(records, &kgo.Record{Partition: int32(i % partitions), Value: []byte(value)}), append(want, "scores "+value)
		}
		w.Produce(topic, records...)
		return want
	}
	// The worker commits as it stops, since its own interval is a minute.
	runWorker := func() []string {
		p := kafkatest.StartWorker(t, worker)
		harness.Until(t, "the sink has printed a turn", func() bool { return strings.Count(p.Stdout.String(), "\n") >= turn })
		p.Stop()
		return strings.Split(strings.TrimSpace(p.Stdout.String()), "\n")
	}

	assert.ElementsMatch(t, produce("first"), runWorker())

	secondHalf := produce("second")
	w.drain(w.convert(worker.Connectors[0], "--worker", harness.WriteFile(t, "worker.properties", worker.Properties)), group, topic)
	var published []string
	for _, m := range w.ably.Messages() {
		published = append(published, m.Channel+" "+m.Text())
	}
	assert.ElementsMatch(t, secondHalf, published)

	assert.ElementsMatch(t, produce("back"), runWorker())
	assert.Equal(t, 3*turn, w.Committed(group, topic))
}
