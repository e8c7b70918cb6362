package kafkatest

import (
	"fmt"
	"path/filepath"
	"slices"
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
}

// StartReal starts a broker. Settings are lines of server.properties.
func StartReal(t testing.TB, settings ...string) *Real {
	t.Helper()
	return StartRealWith(t, nil, settings...)
}

// StartRealWith is StartReal with options for the JVM.
func StartRealWith(t testing.TB, options []string, settings ...string) *Real {
	t.Helper()
	address, controller := harness.FreeAddress(t), harness.FreeAddress(t)
	r := &Real{Cluster: Connect(t, address)}
	listeners := "PLAINTEXT://" + address
	if strings.Contains(strings.Join(settings, ""), "ssl.keystore") {
		r.SecureAddress = harness.FreeAddress(t)
		listeners += ",SASL_SSL://" + r.SecureAddress
	}
	broker := newBroker(t, "1g", fmt.Sprintf(`node.id=1
controller.quorum.voters=1@%[2]s
listeners=%[1]s,CONTROLLER://%[2]s
advertised.listeners=%[1]s
offsets.topic.replication.factor=1
%[3]s
`, listeners, controller, strings.Join(settings, "\n")))
	broker.options = options
	broker.Start()
	return r
}

// Broker is a process that is both a broker and a controller.
type Broker struct {
	t                           testing.TB
	classpath, properties, heap string
	options                     []string
	process                     *harness.Process
}

func newBroker(t testing.TB, heap, settings string) *Broker {
	t.Helper()
	b := &Broker{t: t, classpath: Classpath(t), heap: heap}
	b.properties = harness.WriteFile(t, "server.properties", fmt.Sprintf(`process.roles=broker,controller
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs=%s
auto.create.topics.enable=false
offsets.topic.num.partitions=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=8388608
%s`, filepath.Join(t.TempDir(), "data"), settings))
	java.Run(t, b.classpath, nil, "kafka.tools.StorageTool", "format", "--cluster-id", "bmVrdG9uLXRlc3RzLTAwMQ", "--config", b.properties)
	return b
}

// Start starts the broker. After Kill, it has the same address and data.
func (b *Broker) Start() {
	b.t.Helper()
	b.launch()
	b.await()
}

func (b *Broker) launch() {
	b.process = harness.Start(b.t, java.Command(b.classpath, append(slices.Clip(b.options),
		"-Xmx"+b.heap, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info", "kafka.Kafka", b.properties)...))
}

func (b *Broker) await() { b.process.WaitFor("Kafka Server started") }

// Kill ends the broker with SIGKILL.
func (b *Broker) Kill() { b.process.Kill() }
