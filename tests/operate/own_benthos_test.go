package operate

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/nekton/nekton/plugins"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// embed runs a pipeline as someone else's program would, and returns what waits
// for /ready to give an answer.
func embed(t *testing.T, yaml string) (answers func(code int, text string)) {
	builder, mux := service.NewStreamBuilder(), http.NewServeMux()
	require.NoError(t, builder.SetYAML(yaml))
	builder.SetHTTPMux(mux)
	builder.SetLogger(slog.New(slog.DiscardHandler))
	stream, err := builder.Build()
	require.NoError(t, err)
	go func() { _ = stream.Run(context.Background()) }()
	t.Cleanup(func() { _ = stream.StopWithin(time.Second) })
	return func(code int, text string) {
		t.Helper()
		harness.Until(t, fmt.Sprintf("/ready answers %d with %q", code, text), func() bool {
			answer := httptest.NewRecorder()
			mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/ready", nil))
			return answer.Code == code && strings.Contains(answer.Body.String(), text)
		})
	}
}

func TestReadyFollowsTheStatusInSomeoneElsesBenthos(t *testing.T) {
	j, _ := newJob(t, 1)
	j.input, j.processors = "on_error: dead_letter, dead_letter_topic: dead", unwrap
	text, err := os.ReadFile(j.file())
	require.NoError(t, err)
	answers := embed(t, string(text))
	answers(http.StatusOK, "")
	j.kafka.ProduceValues("source", "broken", event(1))
	answers(http.StatusServiceUnavailable, "waiting: the dead letter topic")
	j.kafka.CreateTopic("dead", 1)
	answers(http.StatusOK, "")
	j.kafka.WaitForGroup(group, "source")
}

func TestAFailingOutputFailsReadyBehindAnotherInputAndRepeatsNothing(t *testing.T) {
	j, _ := newJob(t, 1)
	answers := embed(t, "input: {generate: {mapping: root = counter(), count: 2, interval: 1ms}}\noutput: "+j.kafkaOutput("late"))
	answers(http.StatusServiceUnavailable, "waiting: the kafka output")
	j.kafka.CreateTopic("late", 1)
	answers(http.StatusServiceUnavailable, "stream terminated")
	assert.ElementsMatch(t, []string{"1", "2"}, kafkatest.Values(j.kafka.Records("late")))
}
