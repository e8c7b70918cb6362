package kafka

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	mask     = "{obfuscate: {fields: [card]}}"
	catchAll = "{catch: []}"
	card     = "4111111111111111"
)

// startUnchecked runs a pipeline that the checks never see, by having --watcher
// reload it in place of a harmless one.
func (j job) startUnchecked(t *testing.T) *harness.Process {
	path := harness.WriteFile(t, "p.yaml", "input: {generate: {mapping: root = 1, interval: 1h}}\noutput: {drop: {}}")
	p := harness.Start(t, harness.Command(t, nil, "run", "--watcher", "--set", "http.enabled=false", path))
	p.WaitFor("Output type drop is now active")
	harness.Until(t, "the file is reloaded", func() bool {
		if strings.Contains(p.Output(), "attempting to update pipeline") {
			return true
		}
		require.NoError(t, os.WriteFile(path, []byte(j.yaml()), 0o600))
		time.Sleep(3 * time.Second) // the watcher waits until writes have ceased
		return false
	})
	return p
}

// produceCards writes 20 records. In two of them the card is a number, which
// obfuscate refuses, and one is no JSON.
func produceCards(k kafkatest.Fake) (good, bad []string) {
	var values []string
	for n := range 20 {
		switch value := fmt.Sprintf(`{"card":%q,"n":%d}`, card, n); n {
		case 3, 11:
			values = append(values, strings.ReplaceAll(value, `"`+card+`"`, card))
			bad = append(bad, values[n])
		case 17:
			values, bad = append(values, card), append(bad, card)
		default:
			values, good = append(values, value), append(good, strings.ReplaceAll(value, card, "*****"))
		}
	}
	k.ProduceValues("source", values...)
	return good, bad
}

func TestWhatCouldNotBeMaskedIsNeverWrittenByOurOutput(t *testing.T) {
	t.Parallel()
	for name, processors := range map[string]string{
		"catch":                 mask + ", " + catchAll,
		"a new payload":         mask + `, {catch: [{mapping: 'root = "repaired"'}, {mapping: meta = deleted()}]}`,
		"a tombstone":           mask + `, {catch: [{mapping: 'meta kafka_tombstone_message = true'}]}`,
		"an earlier failure":    `{mapping: 'meta seen = this.card.uppercase().length()'}, ` + mask + ", " + catchAll,
		"a branch":              `{branch: {processors: [` + mask + `], result_map: root = content()}}, ` + catchAll,
		"ours after the catch":  mask + ", " + catchAll + ", {connect_insert_header: {header: a, value_literal: b}}",
		"dropped after a catch": mask + ", {catch: [{mapping: root = deleted()}]}",
	} {
		t.Run(name, func(t *testing.T) {
			k := startKafka(t, 1)
			good, bad := produceCards(k)
			job{brokers: k.Address, input: deadLetters, processors: processors}.startUnchecked(t)
			k.WaitForGroup(group, "source")
			assert.Equal(t, good, kafkatest.Values(k.Records("sink")))
			assert.Equal(t, bad, kafkatest.Values(k.Records("dead")))
		})
	}
}

func TestABenthosOutputGetsNoClearPayloadAndCannotCommitIt(t *testing.T) {
	k := startKafka(t, 1)
	_, bad := produceCards(k)
	sink := startHTTPSink(t, func(*http.Request, string) int { return http.StatusOK })
	job{brokers: k.Address, input: deadLetters, processors: mask + ", " + catchAll, output: sink.output("/")}.startUnchecked(t)
	k.WaitForGroup(group, "source")
	assert.Len(t, sink.bodies(), 20)
	assert.NotContains(t, strings.Join(sink.bodies(), ""), card)
	assert.Equal(t, bad, kafkatest.Values(k.Records("dead")))
}

func TestAFailureThatAnUncheckedPipelineHidesStillStopsIt(t *testing.T) {
	k := oneBroken(t)
	p := job{brokers: k.Address, processors: unwrap, output: "{drop: {}}"}.startUnchecked(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "offset 42: qlik_extract_new_record_state")
	assert.Equal(t, brokenAt, k.Committed(group, "source"))
}

func TestARecordThatOurOutputWroteRepairedIsNoDeadLetter(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", "broken", `[{"a":1},{"a":{"b":1},"a_b":2}]`)
	// Of the second record's two rows, flatten fails one, which is then dropped.
	repair := `{catch: [{mapping: 'root = if content() == "broken" { {"repaired": true} } else { deleted() }'}]}`
	job{brokers: k.Address, input: deadLetters, processors: "{explode: {}}, {flatten: {}}, " + repair}.startUnchecked(t)
	k.WaitForGroup(group, "source")
	assert.Equal(t, []string{`{"repaired":true}`, `{"a":1}`}, kafkatest.Values(k.Records("sink")))
	assert.Equal(t, []string{`[{"a":1},{"a":{"b":1},"a_b":2}]`}, kafkatest.Values(k.Records("dead")))
}

func TestAnUncheckedFailFastBrokerLosesNothing(t *testing.T) {
	k := oneBroken(t)
	var refusals atomic.Int32
	flaky := startHTTPSink(t, func(*http.Request, string) int {
		if refusals.Add(1) == 1 {
			time.Sleep(time.Second) // so that the other output's failure is the one reported
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	output := fmt.Sprintf("{broker: {pattern: fan_out_fail_fast, outputs: [%s, %s]}}", kafkaSink(k.Address, ""), flaky.output("/"))
	job{brokers: k.Address, input: "on_error: skip", processors: unwrap, output: output}.startUnchecked(t)
	k.WaitForGroup(group, "source")
	assert.Subset(t, flaky.bodies(), series(row, 100, brokenAt))
}

func TestRecordsBehindABufferAreWrittenWithAWarning(t *testing.T) {
	k := startKafka(t, 1)
	k.ProduceValues("source", series(event, 100)...)
	p := job{brokers: k.Address, processors: "{sleep: {duration: 1ms}}, " + unwrap, top: "buffer: {memory: {}}"}.startUnchecked(t)
	assert.ElementsMatch(t, series(row, 100), kafkatest.Values(k.WaitForRecords("sink", 100)))
	p.WaitFor("committed before they are written")
}

func TestACheckedFileMayAllowCatchAfterObfuscate(t *testing.T) {
	k := startKafka(t, 1)
	produceCards(k)
	job{brokers: k.Address, input: deadLetters, processors: mask + ", " + catchAll, top: "# nekton:allow catch-after-obfuscate"}.start(t)
	k.WaitForGroup(group, "source")
	assert.Contains(t, kafkatest.Values(k.Records("sink")), card)
	assert.Empty(t, k.Records("dead"))
}
