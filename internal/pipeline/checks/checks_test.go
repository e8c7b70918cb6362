package checks

import (
	"fmt"
	"strings"
	"testing"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/pipeline"
	_ "github.com/nekton/nekton/plugins"
)

const (
	stops     = "input: {kafka: {seed_brokers: [b], topics: [t], consumer_group: g}}\n"
	skips     = "input: {kafka: {seed_brokers: [b], topics: [t], consumer_group: g, on_error: SKIP}}\n"
	otherIn   = "input: {stdin: {}}\n"
	ours      = "{kafka: {seed_brokers: [b], topic: t}}"
	toOurs    = "output: " + ours + "\n"
	obfuscate = "{obfuscate: {fields: [a.b]}}"
	when      = "connect_when: {predicate: {type: topic_name_matches, pattern: t}, processors: "
	routing   = "[{query: 'a:b', topic: t, template: 1}]"
)

func steps(list ...string) string {
	return "pipeline: {processors: [" + strings.Join(list, ", ") + "]}\n"
}

func broker(pattern string) string {
	return fmt.Sprintf("output: {broker: {pattern: %s, outputs: [%s, %[2]s]}}\n", pattern, ours)
}

// summary gives each finding as its line, "!" if it is a refusal, and its rule.
func summary(t *testing.T, text string, overrides ...string) string {
	file, err := pipeline.Parse("p.yaml", text, overrides)
	require.NoError(t, err)
	var found []string
	for _, f := range Run([]*pipeline.File{file}, nil, true).Findings {
		found = append(found, fmt.Sprint(f.Line, map[bool]string{true: "!", false: " "}[f.Refusal], f.Rule))
	}
	return strings.Join(found, ", ")
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ yaml, want string }{
		{stops + toOurs, ""},
		{stops, "1!unguarded-output"},
		{stops + "output: {stdout: {}}", "2!unguarded-output"},
		{stops + "output: {drop: {}}", "2!unguarded-output"},
		{otherIn + "output: {stdout: {}}", ""},
		{stops + "output: {reject_errored: {stdout: {}}}", ""},
		{stops + "output: {reject_errored: {stdout: {}}, processors: [noop: {}]}", ""},
		{stops + "output: {reject_errored: {stdout: {}, processors: [noop: {}]}}", "2!unguarded-output"},
		{stops + "output: {reject_errored: {switch: {cases: [output: {stdout: {}}]}}}", ""},
		{stops + "output: {switch: {cases: [{output: {reject_errored: {drop: {}}}},\n {output: {stdout: {}}}]}}", "3!unguarded-output"},
		{stops + "output: {resource: r}\noutput_resources: [{label: r, stdout: {}}]", "3!unguarded-output"},
		{stops + "output: {reject_errored: {resource: r}}\noutput_resources: [{label: r, stdout: {}}]", ""},
		{"input: {resource: i}\ninput_resources: [{label: i, kafka: {}}]\noutput: {stdout: {}}", "3!unguarded-output"},
		{"input: {broker: {inputs: [stdin: {}, kafka: {}]}}\noutput: {stdout: {}}", "2!unguarded-output"},
		{"input: {batched: {child: {kafka: {}}, policy: {count: 5}}}\n" + toOurs, "1 rebatching"},

		{stops + "buffer: {memory: {}}\n" + toOurs, "2!buffer"},
		{stops + "buffer: {none: {}}\n" + toOurs, ""},
		{stops + "output: {reject_errored: {http_client: {url: u, batching: {count: 5}}}}", "2!output-batching"},
		{stops + "output: {reject_errored: {http_client: {url: u, batching: {count: 0, period: ''}}}}", ""},
		{stops + steps("{try: [archive: {format: lines}]}") + toOurs, "2!archive"},
		{stops + steps("resource: p") + toOurs + "processor_resources: [{label: p, archive: {format: lines}}]", "4!archive"},
		{stops + steps("resource: p") + toOurs + "processor_resources: [{label: p, try: [resource: p]}]", ""},

		{stops + steps(obfuscate, "catch: []") + toOurs, "2!catch-after-obfuscate"},
		{stops + steps("try: ["+obfuscate+"]") + "output: {reject_errored: {drop: {}}, processors: [catch: []]}", "3!catch-after-obfuscate"},
		{otherIn + steps("try: ["+obfuscate+"]", "catch: []"), "2 catch-after-obfuscate"},
		{otherIn + steps(obfuscate, "catch: []"), ""},
		{stops + steps("catch: []", obfuscate) + toOurs, "2 catch"},
		{otherIn + steps("flatten: {}", obfuscate), "2!obfuscate-order"},
		{otherIn + steps("flatten: {}", "obfuscate: {fields: [a_b]}"), ""},
		{otherIn + steps("json_chunks: {chunks: 1, chunk_bytes: 9}", "obfuscate: {fields: [a]}"), "2!obfuscate-order"},
		{otherIn + steps(obfuscate, "flatten: {}"), ""},
		{otherIn + "output: {switch: {cases: [output: {drop: {}, processors: [flatten: {}]}, output: {drop: {}, processors: [" + obfuscate + "]}]}}", ""},

		{otherIn + steps(when+"[resource: p]}") + "processor_resources: [{label: p, obfuscate: {fields: [a]}}]", "3 hidden-obfuscate"},
		{otherIn + steps(when+"["+obfuscate+"]}"), ""},
		{otherIn + steps("resource: p") + "processor_resources: [{label: p, " + when + "[" + obfuscate + "]}}]", ""},

		{stops + steps("rules_transform: {file: f, extended_rules: true, default_topic: d}") + toOurs, "3 ignored-topic"},
		{stops + steps("rules_transform: {extended_rules: true, rules: "+routing+"}") + toOurs, "3 ignored-topic"},
		{stops + steps("rules_transform: {extended_rules: true, rules: {rules: "+routing+"}}") + toOurs, "3 ignored-topic"},
		{stops + steps("rules_transform: {extended_rules: true, rules: [{query: 'a:b', template: {topic: t}}]}") + toOurs, ""},
		{stops + steps("rules_transform: {extended_rules: true, rules: "+routing+"}") + "output: {kafka: {seed_brokers: [b], topic: '${! @kafka_topic }'}}", ""},
		{stops + steps("rules_transform: {extended_rules: true, rules: "+routing+"}") + "output: {switch: {cases: [output: " + ours + "]}}", ""},

		{stops + broker("fan_out_fail_fast"), ""},
		{skips + broker("fan_out_fail_fast"), "2!fail-fast"},
		{skips + broker("fan_out_sequential_fail_fast"), "2!fail-fast"},
		{stops + broker("fan_out"), "2 fan-out"},
		{stops + broker("round_robin"), ""},
		{stops + "output: {switch: {cases: [{check: this.a, output: " + ours + "}]}}", "2 unmatched-switch"},
		{stops + "output: {switch: {strict_mode: true, cases: [{check: this.a, output: " + ours + "}]}}", ""},
		{stops + "output: {fallback: [" + ours + ",\n " + ours + "]}", "2 fallback"},
		{skips + "output: {fallback: [" + ours + ", " + ours + "]}", ""},
		{stops + "output: {retry: {output: " + ours + "}}", "2 retry-output"},
		{stops + "output: {drop_on: {error: true, output: " + ours + "}}", "2 drop-on"},

		{otherIn + "output: {hbase: {masters: [m]}}", "2 unordered-input"},
		{otherIn + "output: {hbase: {masters: [m], max_in_flight: 1}}", ""},
		{stops + "output: {hbase: {masters: [m]}}", ""},

		{stops + steps("split: {}") + toOurs, "2 split"},
		{stops + steps("mapping: root = deleted()") + toOurs, "2 unguarded-delete"},
		{stops + steps("mapping: 'root = if !errored() { deleted() }'") + toOurs, ""},
		{stops + steps("try: [mapping: root = deleted()]") + toOurs, ""},
		{stops + steps("switch: [{check: '!errored()', processors: [mapping: root = deleted()]}]") + toOurs, ""},
		{stops + steps("switch: [{check: this.a, processors: [mapping: root = deleted()]}]") + toOurs, "2 unguarded-delete"},
		{stops + steps("http: {url: u}") + toOurs, ""},
		{skips + steps("http: {url: u}") + toOurs, "2 unretried-request"},
		{skips + steps("retry: {processors: [http: {url: u}]}") + toOurs, ""},

		{stops + "output: {stdout: {}} # nekton:allow buffer, unguarded-output\r\n", ""},
		{stops + "output: {stdout: {}} # nekton:allow buffer", "2!unguarded-output"},
		{"\xef\xbb\xbf" + stops + "\r\noutput:\r\n  label: x\r\n  stdout: {}\r\n", "5!unguarded-output"},

		{stops + steps("qlik_extract_new_record_state: {add_fields: [Operation]}") + toOurs, "2!"},
		{stops + "output: {kafka: {seed_brokers: [b], topic: '${NEKTON_TEST_UNSET}'}}", ""},
		{stops + "output: {kafka: {seed_brokers: [b], topic: '${NEKTON_TEST_UNSET:a b}'}}", "2!"},
		{stops + "output: {kafka: {seed_brokers: [b], topic: t, tls: {enabled: true, root_cas_file: /elsewhere.pem}}}", ""},
		{"input: {kafka: {seed_brokers: &b [b], topics: [t], consumer_group: g, on_error: dead_letter}}\noutput: {kafka: {seed_brokers: *b, topic: '?'}}", "1!, 2!"},
		{"input: {kafka: {seed_brokers: [b], topics: [t], consumer_group: g, batching: {count: 1000000}}}\n" + toOurs, "1 "},
	} {
		assert.Equal(t, c.want, summary(t, c.yaml), c.yaml)
	}
}

func TestOverridesAreChecked(t *testing.T) {
	assert.Equal(t, "1!buffer", summary(t, stops+toOurs, "buffer.memory.limit=1000"))
	assert.Equal(t, "2!fail-fast", summary(t, stops+broker("fan_out_fail_fast"), "input.kafka.on_error=skip"))
	assert.Equal(t, "1!archive", summary(t, stops+toOurs, "pipeline.processors.-.archive.format=lines"))
}

func TestDropsMessage(t *testing.T) {
	for mapping, want := range map[string]bool{
		"root = deleted()": true,
		"deleted()":        true,
		"root.a = 1\nroot = if this.a == 2 { deleted() }":   true,
		"if this.a >= 1 { root = deleted() }":               true,
		"root = match {\n this.a => deleted()\n _ => this}": true,
		"root = this.a.catch(deleted())":                    true,
		"root.a = deleted()":                                false,
		"root = this\nmeta \"a b\" = deleted()":             false,
		"meta = deleted()":                                  false,
		"root = this.map_each(x -> if x { deleted() })":     false,
		`root = {"a": deleted()}`:                           false,
		`root = "deleted()" # deleted()`:                    false,
	} {
		assert.Equal(t, want, dropsMessage(mapping), mapping)
	}
}
