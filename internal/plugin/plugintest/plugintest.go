// Package plugintest builds components from YAML, through Benthos, for tests.
package plugintest

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure" // a ResourceBuilder needs the "none" tracer
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"
)

const label = "under_test"

// Component is a running processor or output.
type Component struct {
	// Log holds everything logged above debug level.
	Log *Log
	// Direct sends each batch that could come on the direct path that way.
	Direct bool

	t     testing.TB
	res   *service.Resources
	close func(context.Context) error
}

// Processor builds a processor from YAML such as "flatten: {}".
func Processor(t testing.TB, yaml string) *Component {
	t.Helper()
	c, err := TryProcessor(t, yaml)
	require.NoError(t, err)
	return c
}

// Output builds an output from YAML.
func Output(t testing.TB, yaml string) *Component {
	t.Helper()
	c, err := TryOutput(t, yaml)
	require.NoError(t, err)
	return c
}

// TryProcessor is Processor for a configuration that may be refused.
func TryProcessor(t testing.TB, yaml string) (*Component, error) {
	return build(t, yaml, (*service.ResourceBuilder).AddProcessorYAML)
}

// TryOutput is Output for a configuration that may be refused.
func TryOutput(t testing.TB, yaml string) (*Component, error) {
	return build(t, yaml, (*service.ResourceBuilder).AddOutputYAML)
}

func build(t testing.TB, yaml string, add func(*service.ResourceBuilder, string) error) (*Component, error) {
	c := &Component{t: t, Log: new(Log)}
	builder := service.NewResourceBuilder()
	builder.SetLogger(slog.New(slog.NewTextHandler(c.Log, nil)))
	err := add(builder, "label: "+label+"\n"+yaml)
	if err == nil {
		c.res, c.close, err = builder.Build()
	}
	if err != nil {
		return nil, err
	}
	t.Cleanup(c.Close)

	// Benthos builds a resource on first use, and twice if two uses race.
	if c.res.HasOutput(label) {
		return c, c.res.AccessOutput(context.Background(), label, func(*service.ResourceOutput) {})
	}
	return c, c.res.AccessProcessor(context.Background(), label, func(*service.ResourceProcessor) {})
}

// Close shuts the component down. It is called for you when the test ends.
func (c *Component) Close() {
	if c.close != nil {
		require.NoError(c.t, c.close(context.Background()))
		c.close = nil
	}
}

// Process runs one batch through a processor, which must not split it.
func (c *Component) Process(batch ...*service.Message) service.MessageBatch {
	var out []service.MessageBatch
	var err error
	require.NoError(c.t, c.res.AccessProcessor(context.Background(), label, func(p *service.ResourceProcessor) {
		out, err = p.ProcessBatch(context.Background(), c.onItsPath(batch))
	}))
	require.NoError(c.t, err)
	require.LessOrEqual(c.t, len(out), 1, "one batch in, one batch out")
	if len(out) == 0 {
		return nil
	}
	return out[0]
}

// One processes a message that must give exactly one, failed or not.
func (c *Component) One(msg *service.Message) *service.Message {
	c.t.Helper()
	out := c.Process(msg)
	require.Len(c.t, out, 1)
	return out[0]
}

// Write sends one batch to an output and returns each message's failure.
func (c *Component) Write(batch ...*service.Message) []error {
	failures := make([]error, len(batch))
	index, sent := service.MessageBatch(batch).Index(), c.onItsPath(batch)
	var err error
	if accessErr := c.res.AccessOutput(context.Background(), label, func(o *service.ResourceOutput) {
		err = o.WriteBatch(context.Background(), sent)
	}); accessErr != nil {
		err = accessErr
	}
	if len(batch) > 0 && sent[0] != batch[0] {
		return directFailures(batch, err)
	}
	if failed, ok := err.(*service.BatchError); ok { //nolint:errorlint // Benthos hands it over unwrapped
		failed.WalkMessagesIndexedBy(index, func(i int, _ *service.Message, err error) bool {
			failures[i] = err
			return true
		})
		return failures
	}
	for i := range failures {
		failures[i] = err
	}
	return failures
}

// Log is a text buffer that several goroutines may use.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
