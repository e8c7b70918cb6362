//go:build integration

package worker

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

// exchange is a request of the script, and its answer.
type exchange struct {
	request string
	status  int
	body    any
}

// transcript plays the script against one worker.
type transcript struct {
	*workertest.Worker
	t         *testing.T
	exchanges []exchange
}

// ownValues are the members whose values may differ between two workers. Their types may not.
var ownValues = []string{"version", "commit", "worker_id", "trace", "connect.ems.authorization.key"}

// same keeps the whole answer for the comparison.
func (s *transcript) same(method, path, body string, headers ...string) {
	s.record(method, path, body, headers, func(answer any) any { return answer })
}

// alike keeps the answer's members and their types, for one that words things its own way.
func (s *transcript) alike(method, path, body string) { s.record(method, path, body, nil, shapeOf) }

func (s *transcript) record(method, path, body string, headers []string, keep func(any) any) {
	var status int
	var text string
	harness.Until(s.t, "Connect is not rebalancing", func() bool {
		status, text = s.Ask(method, path, body, headers...)
		return status != http.StatusConflict || strings.Contains(text, "already exists")
	})
	var answer any
	if text != "" {
		assert.NoError(s.t, json.Unmarshal([]byte(text), &answer), "%s %s: %s", method, path, text)
	}
	s.exchanges = append(s.exchanges, exchange{fmt.Sprintf("%s %s %.60s", method, path, body), status, keep(withoutOwnValues(answer))})
}

func withoutOwnValues(value any) any {
	switch value := value.(type) {
	case map[string]any:
		delete(value, "task.class") // a Java class
		for name, member := range value {
			if value[name] = withoutOwnValues(member); slices.Contains(ownValues, name) {
				value[name] = shapeOf(member)
			}
		}
	case []any:
		for i := range value {
			value[i] = withoutOwnValues(value[i])
		}
	}
	return value
}

// shapeOf replaces scalars by their types, and a list by its first item. A list of scalars, a null and a text are alike.
func shapeOf(value any) any {
	switch value := value.(type) {
	case map[string]any:
		shape := maps.Clone(value)
		for name, member := range value {
			shape[name] = shapeOf(member)
		}
		return shape
	case []any:
		if len(value) > 0 {
			if first, isObject := value[0].(map[string]any); isObject {
				return []any{shapeOf(first)}
			}
		}
		return "list"
	case nil:
		return "string"
	}
	return fmt.Sprintf("%T", value)
}

func (s *transcript) playUnknown() {
	s.same(get, "/", "")
	s.same(get, "/health", "")
	s.same(get, "/connectors", "")
	s.same(get, "/connectors/", "")
	s.same(get, "/connectors?expand=status", "")
	s.same(get, "/nowhere", "")
	s.same(del, "/connectors", "")
	for _, route := range []string{"", "/config", "/status", "/tasks", "/tasks/0/status", "/tasks/x/status", "/topics", "/offsets"} {
		s.same(get, "/connectors/absent"+route, "")
	}
	for _, route := range []string{"/pause", "/resume", "/stop", "/topics/reset"} {
		s.same(put, "/connectors/absent"+route, "")
	}
	for _, route := range []string{"/restart", "/restart?includeTasks=true", "/tasks/0/restart"} {
		s.same(post, "/connectors/absent"+route, "")
	}
	s.same(patch, "/connectors/absent/config", `{"a":"b"}`)
	s.same(del, "/connectors/absent", "")
	s.same(del, "/connectors/absent/offsets", "")
}

func (s *transcript) playPlugins(config workertest.Config) {
	s.alike(get, "/connector-plugins", "")
	s.alike(get, "/connector-plugins?connectorsOnly=false", "")
	s.alike(get, "/connector-plugins/"+workertest.EMSClass+"/config", "")
	s.alike(get, "/connector-plugins/org.apache.kafka.connect.transforms.Cast$Value/config", "")
	s.same(get, "/connector-plugins/Absent/config", "")
	errorsIn := func(answer any) any {
		whole, errors := answer.(map[string]any), []string{}
		for _, key := range whole["configs"].([]any) {
			if value := key.(map[string]any)["value"].(map[string]any); len(value["errors"].([]any)) > 0 {
				errors = append(errors, value["name"].(string))
			}
		}
		return []any{whole["name"], whole["error_count"], errors, shapeOf(whole)}
	}
	s.record(put, validate, config.With("name", "a").String(), nil, errorsIn)
	s.record(put, validate, config.With("name", "a", "connect.ems.target.table", "").String(), nil, errorsIn)
	s.record(put, validate, config.String(), nil, errorsIn)
	s.same(put, "/connector-plugins/Other/config/validate", config.String())
}

func (s *transcript) playRefusals(config workertest.Config) {
	s.same(post, "/connectors", creation("a", config.With("name", "b"), ""))
	s.same(put, "/connectors/a/config", config.With("name", "b").String())
	s.same(post, "/connectors", creation("a", config, ""), "Content-Type", "text/plain")
	s.alike(post, "/connectors", creation("a", config.With("connect.ems.target.table", ""), ""))
	s.alike(post, "/connectors", creation("a", config.With("topics", ""), ""))
	s.alike(post, "/connectors", creation("a", config.With("connector.class", ""), ""))
	s.alike(post, "/connectors", creation("", config, ""))
	s.alike(put, "/connectors/a/config", strings.Replace(config.String(), "{", `{"tasks.max":null,`, 1))
	s.same(get, "/connectors", "")
}

func (s *transcript) playLife(w world, config workertest.Config) {
	const c, running = "/connectors/a%20b", "RUNNING: RUNNING"
	s.same(post, "/connectors", strings.Replace(creation("a b", config, ""), `{"conn`, `{"tasks.max":1,"errors.log.enable":true,"conn`, 1))
	s.AwaitStatus("a b", running)
	s.same(post, "/connectors", creation("a b", config, ""))
	w.kafka.WaitForGroup("connect-a b", "compared")
	harness.Until(s.t, "the topic is known", func() bool { return strings.Contains(s.Expect(http.StatusOK, get, c+"/topics", ""), "compared") })
	for _, route := range []string{"", "/config", "/status", "/tasks", "/tasks/0/status", "/tasks/7/status", "/topics", "/offsets"} {
		s.same(get, c+route, "")
	}
	s.same(get, "/connectors?expand=status&expand=info", "")
	s.same(get, "/connectors?expand=nothing", "")
	// Connect restarts some time after it has answered, so the answer that shows the present states comes first.
	for _, route := range []string{"/restart?onlyFailed=true&includeTasks=true", "/restart", "/restart?includeTasks=true", "/tasks/0/restart", "/tasks/7/restart"} {
		s.same(post, c+route, "")
		s.AwaitStatus("a b", running)
	}
	s.same(put, c+"/pause", "")
	s.AwaitStatus("a b", "PAUSED: PAUSED")
	s.same(get, c+"/status", "")
	s.same(del, c+"/offsets", "")
	s.same(put, c+"/resume", "")
	s.AwaitStatus("a b", running)
	s.same(put, c+"/stop", "")
	s.AwaitStatus("a b", "STOPPED:")
	for _, route := range []string{"", "/status", "/tasks", "/tasks/0/status", "/topics"} {
		s.same(get, c+route, "")
	}
	s.same(put, c+"/config", config.With("errors.tolerance", "all").String())
	s.same(patch, c+"/config", `{"errors.tolerance":null,"tasks.max":"1"}`)
	s.alike(patch, c+"/config", `{"topics":null}`)
	s.playOffsets(c)
	s.same(del, c, "")
}

func (s *transcript) playOffsets(c string) {
	alter := func(partition, offset string) string {
		return `{"offsets":[{"partition":` + partition + `,"offset":` + offset + `}]}`
	}
	const partition = `{"kafka_topic":"compared","kafka_partition":0}`
	s.same(patch, c+"/offsets", alter(partition, `{"kafka_offset":1}`))
	s.same(get, c+"/offsets", "")
	s.same(patch, c+"/offsets", `{"offsets":[]}`)
	s.alike(patch, c+"/offsets", alter(`{"kafka_topic":"compared"}`, `{"kafka_offset":1}`))
	s.alike(patch, c+"/offsets", alter(partition, `{"kafka_offset":"x"}`))
	s.same(patch, c+"/offsets", alter(partition, "null"))
	s.same(get, c+"/offsets", "")
	s.same(patch, c+"/offsets", alter(`{"kafka_topic":"compared","kafka_partition":"0"}`, `{"kafka_offset":"2"}`))
	s.same(del, c+"/offsets", "")
	s.same(get, c+"/offsets", "")
}

func (s *transcript) playStates(config workertest.Config) {
	s.same(post, "/connectors", creation("stopped", config, `,"initial_state":"STOPPED"`))
	s.AwaitStatus("stopped", "STOPPED:")
	s.same(get, "/connectors/stopped/status", "")
	s.same(del, "/connectors/stopped", "")

	s.same(put, "/connectors/poisoned/config", config.With("topics", "poisoned").String())
	s.AwaitStatus("poisoned", "RUNNING: FAILED")
	s.same(get, "/connectors/poisoned/status", "")
	s.same(post, "/connectors/poisoned/restart?onlyFailed=true&includeTasks=true", "")
	s.same(del, "/connectors/poisoned", "")
	s.same(get, "/connectors", "")
}

// compareWithConnect plays one script of requests against both, one after the other, since they would share their groups.
func compareWithConnect(w world, connect, nekton *workertest.Worker) {
	w.kafka.CreateTopic("compared", 1)
	w.kafka.CreateTopic("poisoned", 1)
	w.kafka.Produce("compared", row("a", "1"), row("b", "2"), row("c", "3"))
	w.kafka.Produce("poisoned", &kgo.Record{Value: []byte("not JSON")})
	config := w.sink.Connector("compared", "compared")
	play := func(worker *workertest.Worker) []exchange {
		s := &transcript{Worker: worker, t: w.t}
		s.playUnknown()
		s.playPlugins(config)
		s.playRefusals(config)
		s.playLife(w, config)
		s.playStates(config)
		return s.exchanges
	}
	want, got := play(connect), play(nekton)
	for i := range want {
		assert.Equal(w.t, want[i], got[i])
	}
	w.t.Logf("compared %d answers", len(want))
}
