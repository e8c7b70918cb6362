//go:build integration

package bench

import (
	"fmt"
	"os"
	"os/exec"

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

// pipeline returns a configuration that has default settings but for input.
func (r *run) pipeline(group, input, processors, output string) string {
	if processors == "" {
		processors = " []"
	}
	return fmt.Sprintf("input:\n  kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %s, %s}\npipeline:\n  processors:%s\noutput: %s\n",
		r.kafka.Address, r.source.topic, group, input, processors, output)
}

func (r *run) kafkaOutput() string {
	return fmt.Sprintf(`{kafka: {seed_brokers: [%q], topic: %s}}`, r.kafka.Address, r.name)
}

// nekton returns what starts the run's version of the binary with a subcommand and its files.
func (r *run) nekton(subcommand string, files ...string) starter {
	binary := harness.Binary(r.b)
	if r.program == release {
		binary = releaseBinary(r.b)
	}
	address := harness.FreeAddress(r.b)
	args := []string{subcommand, "--set", "http.address=" + address, "--set", fmt.Sprint("http.debug_endpoints=", r.profiled)}
	cmd := exec.Command(binary, append(args, files...)...)
	cmd.Dir, cmd.Env = r.b.TempDir(), append(os.Environ(), "REGISTRY="+r.registry.URL)
	return func() *harness.Process {
		process := harness.Start(r.b, cmd)
		process.HTTP = address
		return process
	}
}

func (r *run) onePipeline(input, processors, output string) starter {
	return r.nekton("run", harness.WriteFile(r.b, "pipeline.yaml", r.pipeline(r.name, input, processors, output)))
}

// toDiscard drops the rows, so its check runs the same processors again, to Kafka.
func toDiscard(processors string, rows checker) preparer {
	return func(r *run) (sink, starter) {
		sent := func() int { return int(r.process.Metric("output_sent")) }
		return sink{progress: sent, verify: func() {
			require.Equal(r.b, r.source.records, sent())
			kept := r.newRun(r.b, r.program)
			kept.start(r.source, toKafka("", processors, rows))
			kept.finish()
		}}, r.onePipeline("", processors, "{reject_errored: {drop: {}}}")
	}
}

func toKafka(input, processors string, rows checker) preparer {
	return func(r *run) (sink, starter) {
		return r.kafkaSink(rows), r.onePipeline(input, processors, r.kafkaOutput())
	}
}

func toEMS(processors, timeLayout string) preparer {
	return func(r *run) (sink, starter) {
		s, endpoint := r.emsSink(timeLayout)
		return s, r.onePipeline("batching: {count: 2000, period: 2s}", processors,
			fmt.Sprintf(`{ems: {endpoint: %q, authorization: %q, table: orders, primary_keys: [id]}}`, endpoint, emsKey))
	}
}
