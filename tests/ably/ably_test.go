// Package ably tests the built binary between Kafka and the Ably stand-in.
package ably

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// route is a pipeline from the topic "source" to a stand-in.
type route struct {
	kafka  *kafkatest.Cluster
	server *standin.Server

	group                     string
	input, processors, output string // further fields, in flow style
}

func newRoute(t *testing.T, kafka *kafkatest.Cluster, options standin.Options) *route {
	server, err := standin.Start(options)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return &route{kafka: kafka, server: server, group: "group"}
}

func fakeRoute(t *testing.T, options standin.Options) *route {
	t.Parallel()
	r := newRoute(t, kafkatest.StartFake(t).Cluster, options)
	r.kafka.CreateTopic("source", 1)
	return r
}

func (r *route) start(t *testing.T) *harness.Process {
	return harness.PipelineYAML(t, fmt.Sprintf(`
input:
  kafka: {seed_brokers: [%q], topics: [source], consumer_group: %s, %s}
pipeline:
  processors: [%s]
output:
  ably: {url: %q, key: %q, %s}
`, r.kafka.Address, r.group, r.input, r.processors, r.server.URL, standin.Key, r.output))
}

// drain runs the pipeline until it has committed every record.
func (r *route) drain(t *testing.T) {
	p := r.start(t)
	r.kafka.WaitForGroup(r.group, "source")
	require.Zero(t, p.Stop())
}

func (r *route) received() map[string][]string {
	channels := map[string][]string{}
	for _, m := range r.server.Messages() {
		channels[m.Channel] = append(channels[m.Channel], m.Text())
	}
	return channels
}

func TestPlainJSONWithAHeader(t *testing.T) {
	r := fakeRoute(t, standin.Options{})
	r.output = `channel: "chat-#{value.teamId}"`
	r.kafka.Produce("source", &kgo.Record{Value: []byte(`{"teamId":"t7"}`), Headers: []kgo.RecordHeader{{Key: "role", Value: []byte("admin")}}})
	r.drain(t)
	assert.Equal(t, map[string][]string{"chat-t7": {`{"teamId":"t7"}`}}, r.received())
	assert.JSONEq(t, `{"headers":{"role":"admin"}}`, string(r.server.Messages()[0].Extras))
}

func TestEveryRequestIsTimed(t *testing.T) {
	r := fakeRoute(t, standin.Options{})
	r.output = "channel: c"
	r.kafka.ProduceValues("source", "1", "2")
	p := r.start(t)
	r.kafka.WaitForGroup(r.group, "source")
	assert.Equal(t, float64(r.server.Stats().Requests), p.Metric("nekton_ably_publish_seconds_count"))
}

func TestARecordWithoutAKey(t *testing.T) {
	const key = `a$b\c/?#`
	for _, policy := range []string{"stop", "skip", "dlq"} {
		t.Run(policy, func(t *testing.T) {
			r := fakeRoute(t, standin.Options{})
			r.kafka.CreateTopic("dead", 1)
			r.input, r.output = "dead_letter_topic: dead", `channel: "u:#{key}", on_failed_mapping: `+policy
			r.kafka.Produce("source", &kgo.Record{Key: []byte(key), Value: []byte("0")}, &kgo.Record{Value: []byte("1")}, &kgo.Record{Key: []byte(key), Value: []byte("2")})

			want, dead := []string{"0", "2"}, ""
			if policy == "stop" {
				p := r.start(t)
				assert.Equal(t, 1, p.Wait())
				assert.Contains(t, p.Output(), "#{key}: the record has none")
				assert.Equal(t, 1, r.kafka.Committed(r.group, "source"))
				want = want[:1]
			} else {
				r.drain(t)
			}
			if policy == "dlq" {
				dead = "1"
			}
			assert.Equal(t, map[string][]string{"u:" + key: want}, r.received())
			assert.Equal(t, dead, strings.Join(kafkatest.Values(r.kafka.Records("dead")), ","))
		})
	}
}

func TestOneRecordFillsSeveralSpecsForTwoPipelines(t *testing.T) {
	r := fakeRoute(t, standin.Options{})
	// 63 of these fill a spec, so the first two specs hold the same content.
	text := strings.Repeat("x", 1024)
	const copies = 130
	rules := strings.Repeat(`{query: "kind:order", template: {text: "{{text}}"}}, `, copies) + `{query: "kind:order", template: {last: true}}`
	r.processors, r.output = "{rules_transform: {rules: ["+rules+"]}}", "channel: shared"
	r.kafka.ProduceValues("source", `{"kind":"order","text":"`+text+`"}`)
	for _, group := range []string{"first", "second"} {
		r.group = group
		r.drain(t)
	}
	each := append(slices.Repeat([]string{`{"text":"` + text + `"}`}, copies), `{"last":true}`)
	assert.Equal(t, map[string][]string{"shared": slices.Repeat(each, 2)}, r.received())
	assert.Equal(t, standin.Stats{Requests: 6, Refusals: map[int]int{}}, r.server.Stats())
}

func TestAChannelEndsOnItsLastMessageAfterACrash(t *testing.T) {
	r := fakeRoute(t, standin.Options{})
	const uncommitted = "instance_id: one, commit_period: 1h, "
	r.input, r.output = uncommitted+"batching: {count: 1}", "channel: c"
	r.kafka.ProduceValues("source", "1", "2", "3")
	p := r.start(t)
	harness.Until(t, "Ably has the messages", func() bool { return len(r.server.Messages()) == 3 })
	p.Kill()

	r.input = "instance_id: one, batching: {count: 2, period: 100ms}" // so that only the last batch is as before
	r.drain(t)
	assert.Equal(t, []string{"1", "2", "3", "1", "2", "3"}, r.received()["c"])
}

func TestRateLimitsKeepABacklogFromBeingRefused(t *testing.T) {
	r := fakeRoute(t, standin.Options{Rates: standin.Rates{Messages: 500}})
	r.output = "channel: c, rate_limits: {messages: 400}"
	backlog := make([]string, 700)
	for n := range backlog {
		backlog[n] = strconv.Itoa(n)
	}
	r.kafka.ProduceValues("source", backlog...)
	r.drain(t)
	assert.Equal(t, backlog, r.received()["c"])
	assert.Empty(t, r.server.Stats().Refusals)
}

func TestADisabledAccountStopsThePipeline(t *testing.T) {
	r := fakeRoute(t, standin.Options{})
	r.server.SetFaults(standin.Faults{Request: func([]standin.Spec) int { return 40110 }})
	r.input, r.output = "on_error: skip", "channel: c"
	r.kafka.ProduceValues("source", "1")
	p := r.start(t)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "the account is disabled")
	assert.NotContains(t, p.Output(), standin.Key)
	assert.Zero(t, r.kafka.Committed(r.group, "source"))
}

func TestLintGivesABadTemplatesPosition(t *testing.T) {
	t.Parallel()
	lint := func(channel string) *harness.Process {
		path := harness.WriteFile(t, "p.yaml", "output:\n  ably:\n    key: \"${NO_SUCH_VARIABLE:}\"\n    channel: "+channel+"\n")
		return harness.Run(t, nil, "lint", path)
	}
	assert.Zero(t, lint(`"chat-#{value.id}"`).Wait())
	for channel, want := range map[string]string{`"chat-#{valeu.id}"`: "channel: at character 8", "#{topic}": "YAML reads it as a comment"} {
		p := lint(channel)
		assert.Equal(t, 1, p.Wait())
		assert.Contains(t, p.Output(), want)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	p := harness.Run(t, nil, "demo", "ably")
	require.Zero(t, p.Wait())
	assert.Regexp(t, `channel customer:acme\n  REFRESH .*\n  UPDATE .*\n  INSERT .*\nchannel customer:globex\n  INSERT .*\n  DELETE `, p.Output())
	assert.Contains(t, p.Output(), "because cannot map the record to a channel")
}
