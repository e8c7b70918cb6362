package kafkatest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
)

// Version is the Apache Kafka that tests and benchmarks use.
const Version = "4.1.1"

// Classpath holds the broker, its clients and any more of Kafka's artifacts,
// such as "connect-runtime".
func Classpath(t testing.TB, more ...string) string {
	t.Helper()
	artifacts := []string{"org.slf4j:slf4j-simple:1.7.36"}
	for _, name := range append(more, "kafka_2.13", "kafka-clients") {
		artifacts = append(artifacts, "org.apache.kafka:"+name+":"+Version)
	}
	return java.Classpath(t, artifacts...)
}

// Real is one Apache Kafka broker in KRaft mode. It takes some seconds to start,
// so share it between subtests with Cluster.For.
type Real struct {
	*Cluster
	// SecureAddress is a SASL_SSL listener, if the settings name a key store.
	SecureAddress string

	classpath, properties string
	process               *harness.Process
}

// StartReal starts a broker. Settings are lines of server.properties.
func StartReal(t testing.TB, settings ...string) *Real {
	t.Helper()
	address, controller := harness.FreeAddress(t), harness.FreeAddress(t)
	r := &Real{Cluster: Connect(t, address), classpath: Classpath(t)}
	listeners := "PLAINTEXT://" + address
	if strings.Contains(strings.Join(settings, ""), "ssl.keystore") {
		r.SecureAddress = harness.FreeAddress(t)
		listeners += ",SASL_SSL://" + r.SecureAddress
	}
	r.properties = harness.WriteFile(t, "server.properties", fmt.Sprintf(`process.roles=broker,controller
node.id=1
controller.quorum.voters=1@%[2]s
controller.listener.names=CONTROLLER
listeners=%[1]s,CONTROLLER://%[2]s
advertised.listeners=%[1]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs=%[3]s
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=8388608
%[4]s
`, listeners, controller, filepath.Join(t.TempDir(), "data"), strings.Join(settings, "\n")))
	java.Run(t, r.classpath, nil, "kafka.tools.StorageTool", "format", "--cluster-id", "bmVrdG9uLXRlc3RzLTAwMQ", "--config", r.properties)
	r.Start()
	return r
}

// Start starts the broker again after Stop, on the same address and data.
func (r *Real) Start() {
	r.t.Helper()
	r.process = harness.Start(r.t, java.Command(r.classpath,
		"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info", "kafka.Kafka", r.properties))
	r.process.WaitFor("Kafka Server started")
}

// Stop shuts the broker down cleanly.
func (r *Real) Stop() {
	r.t.Helper()
	r.process.Stop()
}
