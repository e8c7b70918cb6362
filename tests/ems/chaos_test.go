//go:build integration

package ems

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// unreliable is a stand-in that fails four requests in every cycle, each in its own way.
type unreliable struct {
	*standin.Server
	requests atomic.Int64
}

const faultCycle = 23

func (u *unreliable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch u.requests.Add(1) % faultCycle {
	case 3:
		w.Header().Set("Retry-After", strconv.Itoa(int(u.requests.Load()/faultCycle%2)))
		w.WriteHeader(http.StatusTooManyRequests)
	case 8:
		w.WriteHeader(http.StatusServiceUnavailable)
	case 13: // a timeout
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	case 18: // a lost answer
		u.Server.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		u.Server.ServeHTTP(w, r)
	}
}

func TestIntegrationUpsertsSurviveFaults(t *testing.T) {
	const upserts, keys, rounds = 100_000, 20_000, 10
	kafka := kafkatest.StartReal(t)
	kafka.CreateTopic(source, 6)
	ems := &unreliable{Server: standin.New(authorization)}
	front := httptest.NewServer(ems)
	t.Cleanup(front.Close)
	config := pipeline{
		input:      "session_timeout: 3s, batching: {count: 500, period: 100ms}",
		processors: "flatten: {}",
		output:     "primary_keys: [id], error_policy: retry, retry_interval: 20ms, max_retries: 50, timeout: 1s",
	}.yaml(kafka.Address, front.URL)

	want, version, random := map[string]string{}, 0, rand.New(rand.NewPCG(4, 4))
	produceRound := func() {
		records := make([]*kgo.Record, upserts/rounds)
		for i := range records {
			id := strconv.Itoa(random.IntN(keys))
			version++
			want[id] = strconv.Itoa(version)
			records[i] = &kgo.Record{Key: []byte(id), Value: fmt.Appendf(nil, `{"id":%s,"state":{"version":%d}}`, id, version)}
		}
		kafka.Produce(source, records...)
	}
	// duringUploads acts while a round is on its way to EMS.
	duringUploads := func(act func()) {
		before := ems.requests.Load()
		produceRound()
		harness.Until(t, "the round is being uploaded", func() bool { return ems.requests.Load() > before })
		act()
	}
	waitForOwners := func(n int) {
		harness.Until(t, fmt.Sprint(n, " instances own partitions"), func() bool { return kafka.Owners(group) == n })
	}

	first, second := harness.PipelineYAML(t, config), harness.PipelineYAML(t, config)
	waitForOwners(2)
	var third, replacement *harness.Process
	duringUploads(func() { third = harness.PipelineYAML(t, config) })
	duringUploads(func() { waitForOwners(3) })
	duringUploads(first.Kill)
	duringUploads(func() { replacement = harness.PipelineYAML(t, config) })
	duringUploads(func() { waitForOwners(3) })
	duringUploads(func() { assert.Equal(t, 0, second.Stop()) })
	for version < upserts {
		produceRound()
	}
	kafka.WaitForGroup(group, source)
	assert.Equal(t, []int{0, 0}, []int{third.Stop(), replacement.Stop()})

	_, rows := ems.Table(table)
	require.Len(t, rows, len(want))
	for _, row := range rows {
		require.Equal(t, want[row["id"]], row["state_version"], "key %s", row["id"])
	}
	arrived, repeats := make([]bool, upserts+1), 0
	for _, upload := range ems.Uploads() {
		for _, row := range upload.Rows {
			n, _ := strconv.Atoi(row["state_version"])
			if arrived[n] {
				repeats++
			}
			arrived[n] = true
		}
	}
	assert.Equal(t, -1, slices.Index(arrived[1:], false), "an upsert never arrived")
	assert.Positive(t, repeats, "lost answers lead to repeats")
	t.Logf("%d keys, %d requests, %d repeated rows", len(want), ems.requests.Load(), repeats)
}
