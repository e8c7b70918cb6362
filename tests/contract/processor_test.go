package contract

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"encoding/json"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// processorCase describes one configuration of a processor.
type processorCase struct {
	name string
	// config returns the YAML under the name, in flow style. It may start servers.
	config func(t *testing.T) string
	// good returns a message that gives at least one, and differs with n.
	good func(n int) *service.Message
	// dropsTombstones is set if tombstones vanish rather than pass.
	dropsTombstones bool
	// ignoresPayload is set if the processor never reads the value.
	ignoresPayload bool
	// accepts names the malformed payloads that are fine for this processor.
	accepts []string
}

var processorCases []processorCase

func static(yaml string) func(*testing.T) string {
	return func(*testing.T) string { return yaml }
}

func TestProcessors(t *testing.T) {
	clauses := map[string]func(processorCase, *testing.T, *plugintest.Component){
		"tombstones":                 processorCase.handlesTombstones,
		"failed messages":            processorCase.passesOverFailed,
		"malformed payloads":         processorCase.refusesMalformed,
		"names that are data":        processorCase.keepsNamesPrivate,
		"a byte order mark":          processorCase.ignoresByteOrderMark,
		"order and origin":           processorCase.keepsOrderAndOrigin,
		"concurrent calls":           processorCase.isSafeConcurrently,
		"no work after cancellation": processorCase.respectsCancellation,
	}
	for _, c := range processorCases {
		for name, clause := range clauses {
			onBothPaths(t, c.name+"/"+name, func(t *testing.T, direct bool) {
				p := plugintest.Processor(t, c.name+": "+c.config(t))
				p.Direct = direct
				clause(c, t, p)
				assert.NotContains(t, p.Log.String(), secret)
			})
		}
	}
}

func (c processorCase) batch(ctx context.Context, size int) service.MessageBatch {
	batch := make(service.MessageBatch, size)
	for n := range batch {
		batch[n] = c.good(n)
		batch[n].MetaSetMut("trace", strconv.Itoa(n))
	}
	return plugintest.FromKafka(ctx, fault.Stop, batch...)
}

func (c processorCase) handlesTombstones(t *testing.T, p *plugintest.Component) {
	tombstone := c.batch(t.Context(), 1)[0]
	plugintest.SetTombstone(tombstone)
	out := p.Process(tombstone.DeepCopy())
	if c.dropsTombstones {
		assert.Empty(t, out)
		return
	}
	require.Len(t, out, 1)
	require.NoError(t, out[0].GetError())
	assert.True(t, plugin.RecordOf(out[0]).IsTombstone())
}

// afterFailure is what a failed message keeps of its payload.
func (c processorCase) afterFailure(payload string) string {
	if c.name == "obfuscate" {
		return ""
	}
	return payload
}

func (c processorCase) passesOverFailed(t *testing.T, p *plugintest.Component) {
	earlier := errors.New("an earlier step failed")
	for _, msg := range []*service.Message{c.good(0), plugintest.Tombstone(), plugintest.Message("[]")} {
		payload := string(plugintest.Payload(msg))
		msg.SetError(earlier)
		out := p.One(msg)
		assert.Equal(t, earlier, out.GetError())
		assert.Equal(t, c.afterFailure(payload), string(plugintest.Payload(out)))
	}
}

func (c processorCase) refusesMalformed(t *testing.T, p *plugintest.Component) {
	payloads := malformedPayloads()
	for _, name := range c.accepts {
		require.Contains(t, payloads, name)
		delete(payloads, name)
	}
	for name, payload := range payloads {
		batch := c.batch(t.Context(), 3)
		batch[1].SetBytes([]byte(payload))
		var failed service.MessageBatch
		seen := map[int64]bool{}
		for _, msg := range p.Process(batch...) {
			origin := plugin.RecordOf(msg).Origin
			seen[origin.Offset] = true
			if msg.GetError() != nil {
				failed = append(failed, msg)
			}
		}
		require.Len(t, seen, 3, "%s: a record was lost", name)
		if c.ignoresPayload {
			require.Empty(t, failed, name)
			continue
		}
		require.Len(t, failed, 1, name)
		assert.Equal(t, fault.KindBad, fault.KindOf(failed[0].GetError()), name)
		assert.NotContains(t, failed[0].GetError().Error(), secret, name)
		assert.True(t, c.afterFailure(payload) == string(plugintest.Payload(failed[0])), "%s: the payload changed", name)
	}
}

func (c processorCase) ignoresByteOrderMark(t *testing.T, p *plugintest.Component) {
	const mark = "\ufeff"
	marked := c.batch(t.Context(), 1)[0]
	if payload := plugintest.Payload(marked); !json.Valid(payload) {
		t.Skip("it reads binary records")
	} else {
		marked.SetBytes(append([]byte(mark), payload...))
	}
	want, got := p.Process(c.batch(t.Context(), 1)...), p.Process(marked)
	require.Len(t, got, len(want))
	for i := range got {
		require.NoError(t, got[i].GetError())
		assert.Equal(t, string(plugintest.Payload(want[i])), strings.TrimPrefix(string(plugintest.Payload(got[i])), mark))
	}
}

func (c processorCase) keepsOrderAndOrigin(t *testing.T, p *plugintest.Component) {
	const size = 50
	latest := int64(-1)
	for _, msg := range p.Process(c.batch(t.Context(), size)...) {
		require.NoError(t, msg.GetError())
		origin := plugin.RecordOf(msg).Origin
		require.NotNil(t, origin.Delivery, "derive messages with Copy")
		require.Contains(t, []int64{latest, latest + 1}, origin.Offset)
		latest = origin.Offset
		assert.Contains(t, plugin.RecordOf(msg).Headers, record.Header{Key: "trace", Value: strconv.AppendInt(nil, latest, 10)})
	}
	assert.EqualValues(t, size-1, latest)
}

func (c processorCase) isSafeConcurrently(t *testing.T, p *plugintest.Component) {
	results := make([][]string, 8)
	var calls sync.WaitGroup
	for i := range results {
		batch := c.batch(t.Context(), 50)
		calls.Go(func() { results[i] = plugintest.Payloads(p.Process(batch...)) })
	}
	calls.Wait()
	alone := plugintest.Payloads(p.Process(c.batch(t.Context(), 50)...))
	for _, result := range results {
		assert.Equal(t, alone, result)
	}
}

func (c processorCase) respectsCancellation(t *testing.T, p *plugintest.Component) {
	ctx, cancel := context.WithCancel(t.Context())
	batch := c.batch(ctx, 3)
	before := plugintest.Payloads(batch)
	for i := range before {
		before[i] = c.afterFailure(before[i])
	}
	cancel()
	out := p.Process(batch...)
	assert.Equal(t, before, plugintest.Payloads(out))
	for _, msg := range out {
		assert.Equal(t, fault.KindTransient, fault.KindOf(msg.GetError()))
	}
}
