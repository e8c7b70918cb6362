package kafka

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// The member is frozen while its sink refuses it. When it wakes, the sink is back
// and another member has written newer versions.
func TestAnExpelledMemberWritesNothingMore(t *testing.T) {
	t.Parallel()
	for name, startSink := range map[string]func(*testing.T) leaseSink{"kafka": startKafkaLeaseSink, "ems": startEMSLeaseSink} {
		t.Run(name, func(t *testing.T) {
			k, sink := startKafka(t, 1), startSink(t)
			sink.down.Store(true)
			k.ProduceValues("source", row(1))
			frozen := job{brokers: k.Address, input: "session_timeout: 6s", output: sink.output}.start(t)
			frozen.WaitFor("Retrying")
			require.NoError(t, frozen.Cmd.Process.Signal(syscall.SIGSTOP))

			k.ProduceValues("source", row(2))
			successor := job{brokers: k.Address, output: sink.output}.start(t)
			successor.WaitFor("Assigned partitions")
			sink.down.Store(false)
			k.WaitForGroup(group, "source")
			require.Zero(t, successor.Stop())
			before := sink.written()

			require.NoError(t, frozen.Cmd.Process.Signal(syscall.SIGCONT))
			harness.Until(t, "the member has joined again", func() bool { return strings.Count(frozen.Output(), "Assigned partitions") >= 2 })
			assert.Equal(t, before, sink.written())
			k.ProduceValues("source", row(3))
			k.WaitForGroup(group, "source")
			assert.Equal(t, before+1, sink.written())
		})
	}
}

type leaseSink struct {
	output  string
	down    *atomic.Bool
	written func() int
}

func startKafkaLeaseSink(t *testing.T) leaseSink {
	k, down := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink")), new(atomic.Bool)
	k.Server.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		k.Server.KeepControl()
		return nil, os.ErrClosed, down.Load()
	})
	return leaseSink{kafkaSink(k.Address, ""), down, func() int { return k.Count("sink") }}
}

func startEMSLeaseSink(t *testing.T) leaseSink {
	table, down, uploads := emsstandin.New("AppKey k3y"), new(atomic.Bool), new(atomic.Int64)
	pool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		uploads.Add(1)
		table.ServeHTTP(w, r)
	}))
	t.Cleanup(pool.Close)
	output := fmt.Sprintf("{ems: {endpoint: %q, authorization: AppKey k3y, table: t, error_policy: retry, max_retries: 100000, retry_interval: 20ms}}", pool.URL+emsstandin.Path)
	return leaseSink{output, down, func() int { return int(uploads.Load()) }}
}

// A rebalance expels a silent member after rebalance_timeout, whatever its session.
func TestALeaseIsNoLongerThanRebalanceTimeout(t *testing.T) {
	k := startKafka(t, 1)
	p := job{brokers: k.Address, input: "session_timeout: 5m, rebalance_timeout: 2s"}.start(t)
	p.WaitFor("Assigned partitions")
	k.Server.ControlKey(kmsg.Heartbeat.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		k.Server.KeepControl()
		return nil, nil, true // no answer
	})
	p.WaitFor("has not confirmed this member for 2s")
}

func TestAMemberThatIsOnlyWaitingForARebalanceKeepsItsLease(t *testing.T) {
	k := startKafka(t, 2)
	staying := job{brokers: k.Address, input: "session_timeout: 6s"}.start(t)
	dying := job{brokers: k.Address, input: "session_timeout: 10s"}.start(t)
	harness.Until(t, "both own a partition", func() bool { return k.Owners(group) == 2 })
	require.NoError(t, dying.Cmd.Process.Signal(syscall.SIGSTOP))
	third := job{brokers: k.Address}.start(t) // its join waits for the frozen member
	third.WaitFor("Assigned partitions")
	assert.NotContains(t, staying.Output(), "has not confirmed this member")
}
