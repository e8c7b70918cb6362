package ably

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestMain(m *testing.M) {
	plugin.Forever = plugin.Backoff{First: time.Millisecond, Max: 4 * time.Millisecond}
	os.Exit(m.Run())
}

// fixture is an output connected to a stand-in of its own.
type fixture struct {
	*standin.Server
	output *plugintest.Component
	t      testing.TB
}

func startServer(t testing.TB, options standin.Options) *standin.Server {
	server, err := standin.Start(options)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

// start takes the output's fields in flow style, without the braces.
func start(t testing.TB, fields string) *fixture {
	server := startServer(t, standin.Options{})
	return connect(t, server, server.URL, fields)
}

func connect(t testing.TB, server *standin.Server, url, fields string) *fixture {
	return &fixture{server, plugintest.Output(t, config(url, fields)), t}
}

func config(url, fields string) string {
	return fmt.Sprintf("ably: {url: %q, key: %q, %s}", url, standin.Key, fields)
}

const byKey = `channel: "#{key}"`

// send writes a batch as the kafka input would, and returns each message's failure.
func (f *fixture) send(onError fault.Policy, batch ...*service.Message) []error {
	return f.output.Write(plugintest.FromKafka(f.t.Context(), onError, batch...)...)
}

func (f *fixture) mustSend(batch ...*service.Message) {
	f.t.Helper()
	require.Equal(f.t, make([]error, len(batch)), f.send(fault.Stop, batch...))
}

// received returns each channel's data.
func (f *fixture) received() map[string][]string {
	channels := map[string][]string{}
	for _, m := range f.Messages() {
		channels[m.Channel] = append(channels[m.Channel], m.Text())
	}
	return channels
}

func keyed(key, payload string) *service.Message {
	return plugintest.Message(payload, record.MetaKey, key)
}

// numbered deals records out over channels, and returns what each should get.
func numbered(records, channels int) (batch service.MessageBatch, want map[string][]string) {
	want = map[string][]string{}
	for n := range records {
		channel := "c" + strconv.Itoa(n%channels)
		batch = append(batch, keyed(channel, strconv.Itoa(n)))
		want[channel] = append(want[channel], strconv.Itoa(n))
	}
	return batch, want
}

const (
	sent     = fault.Untyped
	bad      = fault.KindBad
	heldBack = fault.KindTransient
)

func kinds(failures []error) []fault.Kind {
	all := make([]fault.Kind, len(failures))
	for i, err := range failures {
		all[i] = fault.KindOf(err)
	}
	return all
}
