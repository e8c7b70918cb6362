//go:build integration

package bench

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const connect = "Kafka Connect"

func (c *contender) isConnect() bool { return strings.HasPrefix(c.program, connect) }

var connectSetUps = []struct{ program, jvm, properties string }{
	// These are the options that Kafka's connect-standalone.sh passes.
	{connect, "-Xms256M -Xmx2G -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 " +
		"-XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15", ""},
	{connect + ", small heap", "-Xmx256M -XX:+UseSerialGC", ""},
	{connect + ", tuned", "-Xms1G -Xmx1G -XX:+UseParallelGC -XX:+AlwaysPreTouch", `
consumer.fetch.min.bytes=1048576
consumer.max.partition.fetch.bytes=4194304
consumer.receive.buffer.bytes=-1`},
}

// The short heartbeat lets the first task learn soon that the others have joined.
const workerProperties = `bootstrap.servers=%s
key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
offset.flush.interval.ms=1000
consumer.heartbeat.interval.ms=300
consumer.max.poll.records=2000`

// A connectSink starts a sink, and returns it with the settings that send BenchSink there.
type connectSink func(*run) (sink, map[string]string)

func connectToDiscard(r *run) (sink, map[string]string) {
	s, port := r.countingSink()
	return s, map[string]string{"sink.port": fmt.Sprint(port)}
}

func connectToKafka(r *run) (sink, map[string]string) {
	return r.kafkaSink(jsonRows), map[string]string{"sink.brokers": r.kafka.Address, "sink.topic": r.name}
}

// connects enters each set-up. Its worker stays up between runs, so that the
// JVM stays warm, and each run is a new connector.
func connects(to connectSink) (all []*contender) {
	for _, setUp := range connectSetUps {
		var worker *harness.Process
		all = append(all, &contender{program: setUp.program, prepare: func(r *run) (sink, starter) {
			s, settings := to(r)
			classpath := java.Compile(r.b, kafkatest.WorkerClasspath(r.b), "testdata/BenchSink.java")
			return s, func() *harness.Process {
				if worker == nil {
					worker = kafkatest.StartWorker(r.rig.b, kafkatest.Worker{
						Properties: fmt.Sprintf(workerProperties, r.kafka.Address) + setUp.properties,
						Classpath:  classpath, Sinks: []string{"BenchSink"}, JVM: strings.Fields(setUp.jvm),
					})
				}
				r.addConnector(worker, settings)
				return worker
			}
		}})
	}
	return all
}

// addConnector gives the worker a connector until the run ends.
func (r *run) addConnector(worker *harness.Process, settings map[string]string) {
	const transforms = "org.apache.kafka.connect.transforms."
	r.tasks = min(runtime.NumCPU(), r.source.partitions)
	maps.Copy(settings, map[string]string{
		"connector.class": "BenchSink", "topics": r.source.topic, "tasks.max": fmt.Sprint(r.tasks),
		"consumer.override.group.id": r.name,

		"transforms":                        "unwrap,ordered,updated",
		"transforms.unwrap.type":            transforms + "ExtractField$Value",
		"transforms.unwrap.field":           "data",
		"transforms.ordered.type":           transforms + "TimestampConverter$Value",
		"transforms.ordered.field":          "ordered_at",
		"transforms.ordered.target.type":    "Timestamp",
		"transforms.ordered.format":         "yyyy-MM-dd HH:mm:ss.SSS",
		"transforms.updated.type":           transforms + "TimestampConverter$Value",
		"transforms.updated.field":          "updated_at",
		"transforms.updated.target.type":    "Timestamp",
		"transforms.updated.unix.precision": "microseconds",
	})
	config, err := json.Marshal(settings)
	require.NoError(r.b, err)
	ask := func(method, path string, body []byte) (status int) {
		request, err := http.NewRequest(method, "http://"+worker.HTTP+path, bytes.NewReader(body))
		require.NoError(r.b, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	harness.Until(r.b, "the worker has started", func() bool {
		require.True(r.b, worker.Running(), "the worker exited")
		return ask(http.MethodGet, "/health", nil) == http.StatusOK
	})
	require.Equal(r.b, http.StatusCreated, ask(http.MethodPut, "/connectors/"+r.name+"/config", config))
	r.b.Cleanup(func() { assert.Equal(r.b, http.StatusNoContent, ask(http.MethodDelete, "/connectors/"+r.name, nil)) })
}
