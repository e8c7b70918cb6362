package kafkatest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
)

// Worker describes a Kafka Connect worker.
type Worker struct {
	// Properties is the worker's file, which must name the brokers and the converters.
	Properties string
	// Connectors holds one .properties text for each connector.
	Connectors []string
	// Classpath holds the connectors' classes, if they are not Kafka's own.
	Classpath string
	// Sinks names the SinkConnector classes in Classpath. The worker finds
	// plugins by their manifests, since scanning its jars takes many seconds.
	Sinks []string
	// JVM holds options such as the heap size.
	JVM []string
}

// WorkerClasspath holds Connect's runtime, its JSON converter and its stock
// transforms. Compile connectors against it.
func WorkerClasspath(t testing.TB) string {
	t.Helper()
	return Classpath(t, "connect-runtime", "connect-json", "connect-transforms")
}

// StartWorker starts a standalone worker with its REST API on loopback, and returns once
// its connectors are created. Their tasks may not have joined their groups yet.
func StartWorker(t testing.TB, w Worker) *harness.Process {
	t.Helper()
	w.Properties += "\noffset.storage.file.filename=" + filepath.Join(t.TempDir(), "offsets")
	process := w.start(t, "org.apache.kafka.connect.cli.ConnectStandalone")
	harness.Until(t, "the worker has created its connectors", func() bool {
		require.True(t, process.Running(), "the worker exited")
		return strings.Count(process.Output(), "Created connector") == len(w.Connectors)
	})
	return process
}

// StartDistributed starts a worker in distributed mode, and returns at once.
func StartDistributed(t testing.TB, w Worker, group string) *harness.Process {
	t.Helper()
	w.Properties += "\ngroup.id=" + group + "\noffset.storage.partitions=1\nstatus.storage.partitions=1"
	for _, topic := range []string{"config", "offset", "status"} {
		w.Properties += fmt.Sprintf("\n%s.storage.topic=%s-%[1]s\n%[1]s.storage.replication.factor=1", topic, group)
	}
	return w.start(t, "org.apache.kafka.connect.cli.ConnectDistributed")
}

func (w Worker) start(t testing.TB, main string) *harness.Process {
	t.Helper()
	dir, address := t.TempDir(), harness.FreeAddress(t)
	manifest := filepath.Join(dir, "META-INF", "services", "org.apache.kafka.connect.sink.SinkConnector")
	require.NoError(t, os.MkdirAll(filepath.Dir(manifest), 0o700))
	require.NoError(t, os.WriteFile(manifest, []byte(strings.Join(w.Sinks, "\n")), 0o600))
	classpath := slices.DeleteFunc([]string{dir, w.Classpath, WorkerClasspath(t)}, func(path string) bool { return path == "" })

	args := slices.Concat(w.JVM, []string{
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.log." + main + "=info", main,
		harness.WriteFile(t, "worker.properties", fmt.Sprintf("plugin.discovery=service_load\n%s\nlisteners=http://%s\n", w.Properties, address)),
	})
	for _, connector := range w.Connectors {
		args = append(args, harness.WriteFile(t, "connector.properties", connector))
	}
	process := harness.Start(t, java.Command(strings.Join(classpath, string(os.PathListSeparator)), args...))
	process.HTTP = address
	return process
}
