package operate

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	ablystandin "github.com/nekton/nekton/internal/client/ably/standin"
	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	hbasestandin "github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// One process has a stream for each output, since each step takes ten seconds.
func TestReadyFollowsTheSinksOfIdleStreams(t *testing.T) {
	j, _ := newJob(t, 1)
	var down atomic.Bool

	topics := kafkatest.StartFake(t, kfake.SeedTopics(1, "sink"))
	topics.Server.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		topics.Server.KeepControl()
		return nil, os.ErrClosed, down.Load()
	})
	channels, err := ablystandin.Start(ablystandin.Options{})
	require.NoError(t, err)
	t.Cleanup(channels.Close)
	gateway, _ := counted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		channels.ServeHTTP(w, r)
	}))
	gateway.Start()
	cluster, err := hbasestandin.Start(hbasestandin.Options{})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	cluster.SetFaults(hbasestandin.Faults{Call: func(int, string) hbasestandin.Fault {
		return map[bool]hbasestandin.Fault{true: hbasestandin.LostAnswer}[down.Load()]
	}})
	pool, uploads := counted(t, emsstandin.New("AppKey k3y"))
	pool.Start()

	outputs := map[string]string{
		"kafka": fmt.Sprintf("{kafka: {seed_brokers: [%q], topic: sink}}", topics.Address),
		"ably":  fmt.Sprintf("{ably: {url: %q, key: %q, channel: c}}", gateway.URL, ablystandin.Key),
		"hbase": fmt.Sprintf("{hbase: {zookeeper_quorum: [%q]}}", cluster.ZooKeeper),
		"ems":   fmt.Sprintf("{ems: {endpoint: %q, authorization: AppKey k3y, table: t}}", pool.URL+emsstandin.Path),
	}
	dir := t.TempDir()
	addStream := func(name, output string) {
		text := fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [source], consumer_group: %s}}\noutput: %s", j.kafka.Address, name, output)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(text), 0o600))
	}
	addStream("bystander", j.output)
	for name, output := range outputs {
		addStream(name, output)
	}
	address := harness.FreeAddress(t)
	p := harness.Start(t, harness.Command(t, nil, "streams", "--set", "http.address="+address, dir))
	p.HTTP = address
	answers := func(path string, want int, text string) {
		harness.Until(t, fmt.Sprint(path, " answers ", want), func() bool {
			status, body := p.Get(path)
			return status == want && strings.Contains(body, text)
		})
	}
	answers("/bystander/ready", http.StatusOK, "")
	for name := range outputs {
		answers("/"+name+"/ready", http.StatusOK, "")
	}

	down.Store(true)
	pool.Close()
	for name := range outputs {
		answers("/"+name+"/ready", http.StatusServiceUnavailable, "the "+name+" output: cannot reach its sink")
	}
	status, body := p.Get("/ready")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.NotContains(t, body, "bystander")

	down.Store(false)
	reopened, _ := counted(t, pool.Config.Handler)
	require.NoError(t, reopened.Listener.Close())
	reopened.Listener, err = net.Listen("tcp", pool.Listener.Addr().String())
	require.NoError(t, err)
	reopened.Start()
	answers("/ready", http.StatusOK, "")

	assert.Zero(t, topics.Count("sink"))
	assert.Zero(t, channels.Stats().Requests)
	assert.Empty(t, cluster.Tables())
	assert.Zero(t, uploads.Load())
	assert.Zero(t, p.Stop())
}

func TestRecordsFlowAndRestoreReadyThoughTheIdleCheckFails(t *testing.T) {
	j, _ := newJob(t, 1)
	channels, err := ablystandin.Start(ablystandin.Options{})
	require.NoError(t, err)
	t.Cleanup(channels.Close)
	onlyPublishes := http.NewServeMux()
	onlyPublishes.Handle("POST /messages", channels)
	onlyPublishes.HandleFunc("GET /time", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	gateway, _ := counted(t, onlyPublishes)
	gateway.Start()
	j.output = fmt.Sprintf("{ably: {url: %q, key: %q, channel: c}}", gateway.URL, ablystandin.Key)

	p := j.start()
	p.WaitFor("the ably output: cannot reach its sink")
	status, _ := p.Get("/ready")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	j.kafka.ProduceValues("source", row(0))
	harness.Until(t, "/ready answers 200", func() bool {
		status, _ := p.Get("/ready")
		return status == http.StatusOK && len(channels.Messages()) == 1
	})
}
