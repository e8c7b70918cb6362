//go:build integration

package bench

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// Processors, as items of a YAML list.
const (
	unwrap = `
    - qlik_extract_new_record_state: {}
    - qlik_timestamp_converter: {fields: [ordered_at, updated_at], target_type: Timestamp}`
	unwrapInBloblang = `
    - mapping: |
        root = this.data
        root.ordered_at = this.data.ordered_at.ts_parse("2006-01-02 15:04:05.000")
        root.updated_at = (this.data.updated_at / 1000000).ts_round(1000).ts_tz("UTC")`
	decodeAvro = `
    - schema_decode: {registry: {url: "${REGISTRY}"}}`
	encodeAvro = `
    - schema_encode: {registry: {url: "${REGISTRY}"}, subject: rows-value}`
	keepFirstOfBatch = `
    - {label: discard, select_parts: {parts: [0]}}`
)

// conditions are each rule's second clause: a range, a phrase, a prefix, a negation.
var conditions = []struct{ lucene, bloblang string }{
	{`AND data.total:[0 TO 100000]`, `this.data.total >= 0 && this.data.total <= 100000`},
	{`AND data.note:"with care"`, `this.data.note.lowercase().contains("with care")`},
	{`AND data.customer:cust*`, `this.data.customer.lowercase().has_prefix("cust")`},
	{`AND NOT data.status:cancelled`, `this.data.status.lowercase() != "cancelled"`},
}

// rules has one rule for each shop, so every event matches exactly one.
func rules() string {
	text := "\n    - rules_transform:\n        rules:"
	for i := range shops {
		text += fmt.Sprintf("\n          - query: 'data.shop:shop%d %s'"+
			"\n            template: {id: '{{data.id}}', rule: %[1]d, text: '{{data.customer}} paid {{data.total}}'}", i, conditions[i%len(conditions)].lucene)
	}
	return text
}

func rulesInBloblang() string {
	text := "\n    - mapping: |\n        let shop = this.data.shop.lowercase()\n        root = ["
	for i := range shops {
		text += fmt.Sprintf("\n          "+`if $shop == "shop%d" && %s { {"id": this.data.id, "rule": %[1]d, "text": "%%v paid %%v".format(this.data.customer, this.data.total)} },`,
			i, conditions[i%len(conditions)].bloblang)
	}
	return text + "\n          ]\n    - unarchive: {format: json_array}"
}

// nekton returns what starts the binary, on default settings but for input.
func (r *run) nekton(input, processors, output string) func() *harness.Process {
	if processors == "" {
		processors = " []"
	}
	yaml := fmt.Sprintf("input:\n  kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %s, %s}\npipeline:\n  processors:%s\noutput: %s\nhttp: {debug_endpoints: %t}\n",
		r.kafka.Address, r.source.topic, r.name, input, processors, output, r.profiled)
	harness.Binary(r.b) // built before the clock starts
	return func() *harness.Process { return harness.PipelineYAML(r.b, yaml, "REGISTRY="+r.registry.URL) }
}

func (r *run) toDiscard(processors string, check check) (sink, func() *harness.Process) {
	var process *harness.Process
	s, port := r.discardingSink(check, func() int {
		require.Zero(r.b, process.Metric("processor_error"))
		_, metrics := process.Get("/metrics")
		_, line, _ := strings.Cut(metrics, `processor_received{label="discard"`)
		count, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
		require.NoError(r.b, err)
		return int(count)
	})
	start := r.nekton("", processors+keepFirstOfBatch, fmt.Sprintf(`{reject_errored: {socket: {network: tcp, address: "127.0.0.1:%d"}}}`, port))
	return s, func() *harness.Process {
		process = start()
		return process
	}
}

func (r *run) toKafka(processors string, check check) (sink, func() *harness.Process) {
	return r.kafkaSink(check), r.nekton("", processors, fmt.Sprintf(`{kafka: {seed_brokers: [%q], topic: %s}}`, r.kafka.Address, r.name))
}

func (r *run) toEMS(processors, timeLayout string) (sink, func() *harness.Process) {
	s, endpoint := r.emsSink(timeLayout)
	return s, r.nekton("batching: {count: 2000, period: 2s}", processors,
		fmt.Sprintf(`{ems: {endpoint: %q, authorization: %q, table: orders, primary_keys: [id]}}`, endpoint, emsKey))
}
