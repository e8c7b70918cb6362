//go:build integration

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

var (
	// shippedJVM is what Kafka's connect-standalone.sh passes.
	shippedJVM = []string{
		"-Xms256M", "-Xmx2G", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20",
		"-XX:InitiatingHeapOccupancyPercent=35", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxInlineLevel=15",
	}
	// frugalJVM spends the least on collection, in a small heap.
	frugalJVM = []string{"-Xmx256M", "-XX:+UseSerialGC"}
)

const (
	workerProperties = `bootstrap.servers=%s
key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
offset.flush.interval.ms=1000
consumer.max.poll.records=2000
`
	connectorProperties = `name=%[1]s
consumer.override.group.id=%[1]s
connector.class=DiscardSink
topics=%s
tasks.max=%d
port=%d
transforms=unwrap,ordered,updated
transforms.unwrap.type=org.apache.kafka.connect.transforms.ExtractField$Value
transforms.unwrap.field=data
transforms.ordered.type=org.apache.kafka.connect.transforms.TimestampConverter$Value
transforms.ordered.field=ordered_at
transforms.ordered.target.type=Timestamp
transforms.ordered.format=yyyy-MM-dd HH:mm:ss.SSS
transforms.updated.type=org.apache.kafka.connect.transforms.TimestampConverter$Value
transforms.updated.field=updated_at
transforms.updated.target.type=Timestamp
transforms.updated.unix.precision=microseconds
`
)

func (r *run) connect(jvm []string) (sink, func() *harness.Process) {
	s, port := r.discardingSink(r.checkJSONRow, func() int { return 0 })
	worker := kafkatest.Worker{
		Properties: fmt.Sprintf(workerProperties, r.kafka.Address),
		Connectors: []string{fmt.Sprintf(connectorProperties, r.name, r.source.topic, runtime.NumCPU(), port)},
		Classpath:  java.Compile(r.b, kafkatest.WorkerClasspath(r.b), "testdata/DiscardSink.java"),
		Sinks:      []string{"DiscardSink"},
		JVM:        jvm,
	}
	return s, func() *harness.Process { return kafkatest.StartWorker(r.b, worker) }
}

func (r *run) copyLoop() (sink, func() *harness.Process) {
	binary := filepath.Join(r.b.TempDir(), "copyloop")
	out, err := exec.Command("go", "build", "-o", binary, "./copyloop").CombinedOutput()
	require.NoError(r.b, err, "%s", out)
	cmd := exec.Command(binary, r.kafka.Address, r.name, r.source.topic, r.name)
	cmd.Env = append(os.Environ(), "GOGC=400") // a ceiling may spend memory to save CPU
	return r.kafkaSink(r.checkCopy), func() *harness.Process { return harness.Start(r.b, cmd) }
}
