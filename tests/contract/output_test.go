package contract

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/tests/internal/harness"
)

// outputCase describes an output and the server that it writes to.
type outputCase struct {
	name  string
	start func(t *testing.T) server
	// good returns a message that the server reports as n.
	good func(n int) *service.Message
	// bad returns a message, with the secret in it, that the output can tell is
	// bad before it sends anything.
	bad func() *service.Message
	// writesTombstones is set if the server reports a tombstone, as tombstoneID.
	writesTombstones bool
	// accepts names the malformed payloads that are fine for this output.
	accepts []string
}

const tombstoneID = -1

// server is a running server on loopback.
type server struct {
	// config is the YAML under the output's name, in flow style. Its retries
	// should be quick and many.
	config string
	// written returns the n of each stored message, in order of arrival.
	written func() []int
	// setDown makes the server answer each write with a transient failure.
	setDown func(bool)
	// refused counts the writes that were so answered.
	refused func() int
	// acceptAll, if set, stops a stand-in from refusing what the real server would accept and later fail to load.
	acceptAll func()
}

var outputCases []outputCase

// running is an output connected to its server.
type running struct {
	outputCase
	server
	*plugintest.Component
}

// integrationOutputs need real servers, so their cases run under "make integration".
var integrationOutputs = []string{"output sql_upsert"}

func TestOutputs(t *testing.T) { checkOutputs(t, outputCases...) }

func checkOutputs(t *testing.T, cases ...outputCase) {
	clauses := map[string]func(running, *testing.T){
		"tombstones":                     running.handlesTombstones,
		"failed messages":                running.refusesFailed,
		"malformed payloads":             running.refusesMalformed,
		"names that are data":            running.keepsNamesPrivate,
		"only the prefix under stop":     running.writesPrefixUnderStop,
		"every good record otherwise":    running.writesAroundBadRecords,
		"order under concurrent calls":   running.keepsOrderConcurrently,
		"an outage is waited out":        running.waitsOutAnOutage,
		"no attempt after cancellation":  running.respectsCancellation,
		"nothing after the lease lapses": running.respectsTheLease,
	}
	for _, c := range cases {
		for name, clause := range clauses {
			onBothPaths(t, c.name+"/"+name, func(t *testing.T, direct bool) {
				s := c.start(t)
				r := running{c, s, plugintest.Output(t, c.name+": "+s.config)}
				r.Direct = direct
				clause(r, t)
				assert.NotContains(t, r.Log.String(), secret)
			})
		}
	}
}

func (r running) send(t *testing.T, onError fault.Policy, batch ...*service.Message) []fault.Kind {
	if onError != "" {
		batch = plugintest.FromKafka(t.Context(), onError, batch...)
	}
	kinds := make([]fault.Kind, len(batch))
	for i, err := range r.Write(batch...) {
		if err != nil {
			kinds[i] = fault.KindOf(err)
			assert.NotEqual(t, fault.Untyped, kinds[i], "%v", err)
			assert.NotContains(t, err.Error(), secret)
		}
	}
	return kinds
}

const (
	ok       = fault.Untyped
	bad      = fault.KindBad
	heldBack = fault.KindTransient
)

func (r running) handlesTombstones(t *testing.T) {
	tombstone := r.good(1)
	plugintest.SetTombstone(tombstone)
	assert.Equal(t, []fault.Kind{ok, ok, ok}, r.send(t, fault.Stop, r.good(0), tombstone.DeepCopy(), r.good(2)))
	want := []int{0, 2}
	if r.writesTombstones {
		want = []int{0, tombstoneID, 2}
	}
	assert.Equal(t, want, r.written())
}

func (r running) refusesFailed(t *testing.T) {
	failed, failedTombstone := r.good(1), plugintest.Tombstone()
	failed.SetError(errors.New("another processor quotes " + secret))
	failedTombstone.SetError(errors.New("failed"))
	assert.Equal(t, []fault.Kind{ok, bad, bad, ok}, r.send(t, fault.Skip, r.good(0), failed, failedTombstone, r.good(2)))
	assert.Equal(t, []int{0, 2}, r.written())
}

func (r running) refusesMalformed(t *testing.T) {
	var want []int
	for name, payload := range malformedPayloads() {
		if slices.Contains(r.accepts, name) {
			continue
		}
		n := len(want)
		malformed := r.good(1000)
		malformed.SetBytes([]byte(payload))
		assert.Equal(t, []fault.Kind{ok, bad, ok}, r.send(t, fault.Skip, r.good(n), malformed, r.good(n+1)), name)
		want = append(want, n, n+1)
	}
	assert.Equal(t, want, r.written())
}

func (r running) writesPrefixUnderStop(t *testing.T) {
	assert.Equal(t, []fault.Kind{ok, ok, bad, heldBack}, r.send(t, fault.Stop, r.good(0), r.good(1), r.bad(), r.good(2)))
	assert.Equal(t, []int{0, 1}, r.written())
}

func (r running) writesAroundBadRecords(t *testing.T) {
	for i, onError := range []fault.Policy{fault.Skip, fault.DeadLetter, ""} {
		assert.Equal(t, []fault.Kind{bad, ok, bad, ok}, r.send(t, onError, r.bad(), r.good(2*i), r.bad(), r.good(2*i+1)), onError)
	}
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5}, r.written())
}

func (r running) keepsOrderConcurrently(t *testing.T) {
	const callers, batches, size = 4, 3, 10
	var calls sync.WaitGroup
	for caller := range callers {
		calls.Go(func() {
			for b := range batches {
				var batch service.MessageBatch
				for i := range size {
					batch = append(batch, r.good((b*size+i)*callers+caller))
				}
				assert.Equal(t, make([]fault.Kind, size), r.send(t, fault.Stop, batch...))
			}
		})
	}
	calls.Wait()

	written := r.written()
	require.Len(t, written, callers*batches*size)
	next := []int{0, 1, 2, 3}
	for _, n := range written {
		require.Equal(t, next[n%callers], n)
		next[n%callers] += callers
	}
}

// sendDuringOutage returns once the server has refused the write twice.
func (r running) sendDuringOutage(ctx context.Context, t *testing.T) <-chan []error {
	require.Equal(t, []fault.Kind{ok}, r.send(t, fault.Skip, r.good(0)))
	r.setDown(true)
	result := make(chan []error, 1)
	go func() { result <- r.Write(plugintest.FromKafka(ctx, fault.Skip, r.good(1), r.good(2))...) }()
	harness.Until(t, "the write is retried", func() bool { return r.refused() >= 2 })
	return result
}

func (r running) waitsOutAnOutage(t *testing.T) {
	result := r.sendDuringOutage(t.Context(), t)
	r.setDown(false)
	assert.Equal(t, []error{nil, nil}, <-result)
	assert.Equal(t, []int{0, 1, 2}, r.written())
}

func (r running) respectsCancellation(t *testing.T) {
	ctx, revoke := context.WithCancel(t.Context())
	result := r.sendDuringOutage(ctx, t)
	revoke()
	failures := append(<-result, r.Write(plugintest.FromKafka(ctx, fault.Skip, r.good(3))...)...)
	for _, err := range failures {
		assert.Equal(t, fault.KindTransient, fault.KindOf(err))
	}

	time.Sleep(100 * time.Millisecond) // a request on the wire may still arrive
	r.setDown(false)
	require.Equal(t, []fault.Kind{ok}, r.send(t, fault.Skip, r.good(4)))
	r.Close()
	assert.Equal(t, []int{0, 4}, r.written())
}

// The context stays alive, as when a frozen process wakes before its timers do.
func (r running) respectsTheLease(t *testing.T) {
	require.Equal(t, []fault.Kind{ok}, r.send(t, fault.Skip, r.good(0)))
	r.setDown(true)
	ctx, revoke := context.WithCancel(t.Context())
	batch, lease := plugintest.FromKafka(ctx, fault.Skip, r.good(1)), record.NewLease(time.Now().Add(time.Hour))
	plugin.RecordOf(batch[0]).Origin.Lease = lease
	result := make(chan []error, 1)
	go func() { result <- r.Write(batch...) }()
	harness.Until(t, "the write is retried", func() bool { return r.refused() >= 1 })
	lease.End()
	time.Sleep(300 * time.Millisecond) // a request on the wire may still arrive
	r.setDown(false)
	time.Sleep(time.Second) // for retries that must not come
	revoke()
	assert.Equal(t, fault.KindTransient, fault.KindOf((<-result)[0]))
	assert.Equal(t, []int{0}, r.written())
}
