//go:build integration

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
)

var backlog = flag.Int("backlog", 2_000_000, "the records that wait for each run")

// The names of programs and workloads in the tables.
const (
	nekton, release, bloblang = "nekton", "nekton " + releaseCommit, "Bloblang"
	bareLoop                  = "Bare franz-go loop"
	jsonDiscard, jsonKafka    = "JSON, discarded", "JSON to Kafka"
	emsUpload, hundredRules   = "JSON to EMS", "100 rules"
)

// versions enters this checkout and the release for the same pipeline, ahead of others.
func versions(prepare preparer, others ...*contender) []*contender {
	return append([]*contender{{program: nekton, prepare: prepare}, {program: release, prepare: prepare}}, others...)
}

func workloads() []*workload {
	json, avro := standard(*backlog), standard(*backlog)
	avro.avro = true
	return []*workload{
		{name: jsonDiscard, source: json, contenders: versions(toDiscard(unwrap, jsonRows), connects(connectToDiscard)...)},
		{name: jsonKafka, source: json, contenders: versions(toKafka("", unwrap, jsonRows), connects(connectToKafka)...)},
		{name: "Plain copy", source: json, contenders: versions(toKafka("", "", copies), &contender{program: bareLoop, prepare: copyLoop})},
		{name: "Avro, discarded", source: avro, contenders: versions(toDiscard(decodeAvro+unwrap, jsonRows))},
		{name: "Avro to Kafka", source: avro, contenders: versions(toKafka("", decodeAvro+unwrap+encodeAvro, avroRows))},
		{name: emsUpload, source: json, contenders: versions(toEMS(unwrap, time.DateTime))},
		{name: hundredRules, source: json, contenders: versions(toDiscard(rules(), alerts))},
	}
}

// BenchmarkCompare sets nekton against its release, Kafka Connect and the bare loop.
func BenchmarkCompare(b *testing.B) {
	r, all := startRig(b), workloads()
	r.measureBacklogs(all, shortWindow)
	r.publish("comparison", environment(b)+figuresTable(all, perCPUSecond, perSecond, peakMB, firstSeconds))
	r.publish("ratios", ratiosTable(all, perCPUSecond, peakMB))
	if r.publishing() {
		publishChart(b, all)
	}
}

// BenchmarkBloblang sets nekton's processors against a mapping that does the same.
func BenchmarkBloblang(b *testing.B) {
	pair := func(name string, ours, mapped preparer) *workload {
		return &workload{name: name, source: standard(*backlog), contenders: []*contender{{program: nekton, prepare: ours}, {program: bloblang, prepare: mapped}}}
	}
	r, all := startRig(b), []*workload{
		pair(jsonDiscard, toDiscard(unwrap, jsonRows), toDiscard(unwrapInBloblang, jsonRows)),
		pair(jsonKafka, toKafka("", unwrap, jsonRows), toKafka("", unwrapInBloblang, jsonRows)),
		pair(emsUpload, toEMS(unwrap, time.DateTime), toEMS(unwrapInBloblang, time.RFC3339)),
		pair(hundredRules, toDiscard(rules(), alerts), toDiscard(rulesInBloblang(), alerts)),
	}
	r.measureBacklogs(all, shortWindow)
	r.publish("bloblang", environment(b)+figuresTable(all, perCPUSecond, perSecond, peakMB)+"\n"+ratiosTable(all, perCPUSecond, peakMB))
}

// BenchmarkScaling grows one thing at a time.
func BenchmarkScaling(b *testing.B) {
	base := standard(*backlog / 4)
	partitions, size, longer := base, base, base
	partitions.partitions *= 10
	size.eventBytes *= 10
	longer.records *= 10
	alone := func(name string, source shape) *workload {
		return &workload{name: name, source: source, contenders: []*contender{{program: nekton, prepare: toKafka("", unwrap, jsonRows)}}}
	}
	r, all := startRig(b), []*workload{
		alone("Base", base), alone("10× the partitions", partitions), alone("10× the record size", size), alone("10× the backlog", longer),
	}
	r.measureBacklogs(all, wholeBacklog)

	rows := [][]string{{"Case", "Partitions", "Event bytes", "Backlog", perCPUSecond.title, "MB per CPU-second", peakMB.title, "Runs"}}
	for _, w := range all {
		for _, c := range w.contenders {
			eventBytes, rate := len(r.dataset(w.source).value(int64(w.source.records/2))), c.summary(perCPUSecond)
			rows = append(rows, []string{
				w.name, fmt.Sprint(w.source.partitions), humanize.Comma(int64(eventBytes)), humanize.Comma(int64(w.source.records)),
				rate.cell(), rounded(rate.median * float64(eventBytes) / 1e6), c.summary(peakMB).cell(), fmt.Sprint(rate.runs),
			})
		}
	}
	r.publish("scaling", table(1, rows...))
}
