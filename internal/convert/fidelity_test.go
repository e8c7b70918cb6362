package convert

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func TestWhatTheOriginalDidIsKept(t *testing.T) {
	const first = "pipeline.processors.0."
	checkAll(t, map[string]example{
		"an unwrap behind text": {config: ably + "value.converter=StringConverter\n" + oneTransform(debezium+"ExtractNewRecordState", ""),
			report: []string{"unwraps nothing"}, want: map[string]string{first + "connect_extract_new_record_state.read_as": "string"}},
		"fields of text":           {config: ably + oneTransform("Flatten$Key", ""), report: []string{"failed on a key that is read as string"}},
		"S":                        {config: ably + oneTransform("TimestampRouter", "timestamp.format=ss.S"), want: map[string]string{first + "connect_timestamp_router.count_milliseconds": "true"}},
		"a quoted S":               {config: ably + oneTransform("TimestampRouter", "timestamp.format=yyyy'S'"), want: map[string]string{first + "connect_timestamp_router.count_milliseconds": "~"}},
		"the wait between retries": {config: emsWith("error.policy=RETRY"), want: map[string]string{"output.ems.retry_interval": "60s"}},
		"a list beside metadata":   {config: emsWith("explode.mode=LIST"), report: []string{"explode.mode did nothing"}, want: map[string]string{"pipeline.processors": "[flatten: {compat: true}]"}},
		"a list beside the order": {config: emsWith("explode.mode=LIST\nembed.kafka.metadata=false\ndata.primary.key=id"),
			report: []string{"added __celonis_order"}, want: map[string]string{"pipeline.processors": "[flatten: {compat: true}]"}},
		"rules on a server": {config: streams + "play.ws.cache.enabled=false", report: []string{"were not checked", "got the newest rules"}},
	})
}

func TestAnotherSinksKeysUnderTopics(t *testing.T) {
	_, findings := example{config: common + "connector.class=S3SinkConnector\ntopics.dir=raw", flags: Request{TransformsOnly: true},
		report: []string{"topics.dir: a setting of the connector itself"}}.convert(t)
	assert.False(t, findings.Refused(), findings.String())
}

func TestWhatWouldChangeDataIsRefused(t *testing.T) {
	for lines, want := range map[string]string{
		oneTransform("MaskField$Value", "fields=pin\nreplacement="):                                    "transforms.x.replacement: must not be empty",
		oneTransform(confluent+"Filter$Key", "filter.condition=$[?(@.a size 1)]\nfilter.type=include"): "the operator size is not supported",
		oneTransform(confluent+"ExtractTopic$Value", "field=a"):                                        "unknown transform io.confluent.connect.transforms.ExtractTopic",
		"csfle.enabled=true": "csfle.enabled: nekton has no encryption",
		"topics=\ntopics.regex=.*\nconsumer.override.exclude.internal.topics=false":            "exclude.internal.topics: no pattern",
		"errors.deadletterqueue.topic.name=d\nproducer.override.interceptor.classes=a.Encrypt": "cannot run a.Encrypt",
	} {
		_, findings := example{config: ably + lines, flags: Request{TransformsOnly: true}, report: []string{want}}.convert(t)
		assert.True(t, findings.Refused(), lines)
	}
}

func TestConvertedRangesMatchNumbersOfTheOtherType(t *testing.T) {
	text, _ := example{
		config: streams + `rules.type=local
rules.local=[{"query":"p:[10 TO *]","template":"open"},{"query":"a:[0.0 TO 9.0]","template":"from zero"},{"query":"p:[10 TO 20]","template":"closed"}]`,
		report: []string{`rule 0, "p:[10 TO *]"`, "floats that lie outside it", "integers that lie outside it"},
	}.convert(t)
	var converted struct {
		Pipeline struct{ Processors []yaml.Node }
	}
	require.NoError(t, yaml.Unmarshal([]byte(text), &converted))
	config, err := yaml.Marshal(converted.Pipeline.Processors[0])
	require.NoError(t, err)
	rules := plugintest.Processor(t, string(config))
	for doc, want := range map[string][]string{
		`{"p":19.99}`: {`"open"`}, `{"p":15}`: {`"open"`, `"closed"`}, `{"a":5}`: {`"from zero"`}, `{"p":0.5,"a":10}`: {},
	} {
		assert.Equal(t, want, plugintest.Payloads(rules.Process(plugintest.Message(doc))), doc)
	}
}
