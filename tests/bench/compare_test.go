//go:build integration

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/nekton/nekton/tests/internal/harness"
)

var repeats = flag.Int("runs", 3, "how often to run each contender")

// The names of programs and workloads in the tables.
const (
	nekton, bloblang       = "nekton", "Bloblang"
	connect, frugalConnect = "Kafka Connect", "Kafka Connect, small heap"
	bareLoop               = "Bare franz-go loop"
	jsonDiscard, plainCopy = "JSON, discarded", "Plain copy"
	jsonKafka, emsUpload   = "JSON to Kafka", "JSON to EMS"
	avroDiscard, avroKafka = "Avro, discarded", "Avro to Kafka"
	hundredRules           = "100 rules"
)

// Backlogs, in records. The longest warms a JVM up, and the shortest suits slow contenders.
const longBacklog, mediumBacklog, shortBacklog = 3_000_000, 1_500_000, 400_000

type starter = func() *harness.Process

func contenders() []contender {
	long, medium, short, avro := standard(longBacklog), standard(mediumBacklog), standard(shortBacklog), standard(mediumBacklog)
	avro.avro = true
	return []contender{
		{jsonDiscard, nekton, long, func(r *run) (sink, starter) { return r.toDiscard(unwrap, r.checkJSONRow) }},
		{jsonDiscard, connect, long, func(r *run) (sink, starter) { return r.connect(shippedJVM) }},
		{jsonDiscard, frugalConnect, long, func(r *run) (sink, starter) { return r.connect(frugalJVM) }},
		{jsonDiscard, bloblang, short, func(r *run) (sink, starter) { return r.toDiscard(unwrapInBloblang, r.checkJSONRow) }},
		{jsonKafka, nekton, medium, func(r *run) (sink, starter) { return r.toKafka(unwrap, r.checkJSONRow) }},
		{jsonKafka, bloblang, short, func(r *run) (sink, starter) { return r.toKafka(unwrapInBloblang, r.checkJSONRow) }},
		{plainCopy, nekton, medium, func(r *run) (sink, starter) { return r.toKafka("", r.checkCopy) }},
		{plainCopy, bareLoop, medium, (*run).copyLoop},
		{avroDiscard, nekton, avro, func(r *run) (sink, starter) { return r.toDiscard(decodeAvro+unwrap, r.checkJSONRow) }},
		{avroKafka, nekton, avro, func(r *run) (sink, starter) { return r.toKafka(decodeAvro+unwrap+encodeAvro, r.checkAvroRow()) }},
		{emsUpload, nekton, short, func(r *run) (sink, starter) { return r.toEMS(unwrap, time.DateTime) }},
		{emsUpload, bloblang, short, func(r *run) (sink, starter) { return r.toEMS(unwrapInBloblang, time.RFC3339) }},
		{hundredRules, nekton, short, func(r *run) (sink, starter) { return r.toDiscard(rules(), r.checkAlert) }},
		{hundredRules, bloblang, standard(shortBacklog / 4), func(r *run) (sink, starter) { return r.toDiscard(rulesInBloblang(), r.checkAlert) }},
	}
}

// BenchmarkCompare rewrites the comparison, unless a filter left some runs out.
func BenchmarkCompare(b *testing.B) {
	if results, complete := startRig(b).measureAll(contenders(), true); complete {
		publish(b, "comparison", environment(b)+"\n"+comparisonTable(results))
		publish(b, "ratios", ratiosTable(results))
		publishChart(b, results)
	}
}

// BenchmarkScaling grows one thing at a time.
func BenchmarkScaling(b *testing.B) {
	base := standard(shortBacklog)
	partitions, size, backlog := base, base, base
	partitions.partitions *= 10
	size.eventBytes *= 10
	backlog.records *= 10
	toKafka := func(r *run) (sink, starter) { return r.toKafka(unwrap, r.checkJSONRow) }
	results, complete := startRig(b).measureAll([]contender{
		{"Base", nekton, base, toKafka},
		{"10× the partitions", nekton, partitions, toKafka},
		{"10× the record size", nekton, size, toKafka},
		{"10× the backlog", nekton, backlog, toKafka},
	}, false)
	if complete {
		publish(b, "scaling", scalingTable(results))
	}
}

// result is all the runs of one contender.
type result struct {
	contender
	eventBytes int
	runs       []figures
}

// measureAll takes the contenders in turn, so that the machine's drift hits all alike.
func (r *rig) measureAll(all []contender, withLatency bool) (results []result, complete bool) {
	results = make([]result, len(all))
	done := 0
	for round := range *repeats {
		for i, c := range all {
			r.b.Run(fmt.Sprint(c.workload, "/", c.program, "/", round+1), func(b *testing.B) {
				run := r.newRun(b, c.backlog)
				f := run.measure(c, withLatency)
				results[i] = result{c, len(run.source.value(int64(c.backlog.records / 2))), append(results[i].runs, f)}
				done++
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(f.perCPUSecond, "records/cpu-s")
				b.ReportMetric(f.perSecond, "records/s")
				b.ReportMetric(f.peakMB, "peak-MB")
			})
		}
	}
	return results, done == *repeats*len(all) && !r.b.Failed()
}
