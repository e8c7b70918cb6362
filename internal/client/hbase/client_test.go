package hbase

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/internal/client/hbase/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var people = Table{DefaultNamespace, "people"}

type fixture struct {
	*standin.Cluster
	t      *testing.T
	client *Client
}

// start gives a cluster whose table people has a region on each server, split at m.
func start(t *testing.T, options standin.Options) *fixture {
	cluster, err := standin.Start(options)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	cluster.CreateTable("people", "cdc")
	cluster.Split("people", "m")
	f := &fixture{Cluster: cluster, t: t}
	f.connect(Config{Masters: []string{cluster.Master}})
	return f
}

func (f *fixture) connect(config Config) {
	if config.User = "test"; config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	f.client = New(config)
	f.t.Cleanup(f.client.Close)
}

func puts(rows ...string) (mutations []Mutation) {
	for _, row := range rows {
		mutations = append(mutations, Mutation{Row: []byte(row), Columns: []Column{{[]byte("q"), []byte("v")}}, Timestamp: 1})
	}
	return mutations
}

// put makes one attempt, and returns the rows that it left unconfirmed.
func (f *fixture) put(rows ...string) (left []string, err error) {
	unconfirmed, err := f.client.Apply(f.t.Context(), people, "cdc", puts(rows...))
	for _, m := range unconfirmed {
		left = append(left, string(m.Row))
	}
	assert.Equal(f.t, len(left) > 0, err != nil)
	slices.Sort(left)
	return left, err
}

func (f *fixture) mustPut(rows ...string) {
	f.t.Helper()
	_, err := f.put(rows...)
	require.NoError(f.t, err)
}

// failCalls makes one method fail, on one server or on all.
func (f *fixture) failCalls(onServer int, onMethod string, fault standin.Fault) {
	f.SetFaults(standin.Faults{Call: func(server int, method string) standin.Fault {
		if method == onMethod && (server == onServer || onServer == anyServer) {
			return fault
		}
		return ""
	}})
}

const anyServer = -1

// deadAddress accepts connections and hangs up.
func deadAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			_ = socket.Close()
		}
	}()
	return listener.Addr().String()
}

func TestDiscoveryGetsPastDeadSeeds(t *testing.T) {
	f := start(t, standin.Options{})
	f.connect(Config{Masters: []string{deadAddress(t), f.Master}})
	f.mustPut("a")
	f.connect(Config{ZooKeeper: []string{deadAddress(t), f.ZooKeeper}, ZnodeParent: "/hbase/"})
	f.mustPut("z")
	assert.Len(t, f.Rows("people"), 2)

	f.connect(Config{ZooKeeper: []string{f.ZooKeeper}, ZnodeParent: "/other"})
	err := f.client.Probe(t.Context(), people)
	require.ErrorContains(t, err, "there is no /other/meta-region-server")
	assert.False(t, Permanent(err))
}

func TestRegionsAreCachedUntilTheyChange(t *testing.T) {
	f := start(t, standin.Options{})
	f.mustPut("z", "a")
	f.mustPut("m", "l", strings.Repeat("z", wire.MaxRowBytes))
	assert.Equal(t, []int{1, 4}, []int{f.Calls("Scan"), f.Calls("Multi")}, "one lookup, and one request for each server")

	f.Split("people", "t")
	left, err := f.put("a", "n", "z")
	assert.Equal(t, []string{"n", "z"}, left)
	assert.False(t, Permanent(err))
	f.mustPut(strings.Repeat("z", wire.MaxRowBytes), "n", "z")

	f.DropTable("people")
	_, _ = f.put("a")
	_, err = f.put("a")
	assert.ErrorIs(t, err, ErrNoTable)
}

func TestServersAreWrittenInParallel(t *testing.T) {
	f := start(t, standin.Options{})
	f.failCalls(anyServer, "Multi", standin.Silence)
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			left, err := f.client.Apply(ctx, people, "cdc", puts("a", "z"))
			assert.Len(t, left, 2)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	require.Eventually(t, func() bool { return f.Calls("Multi") == 6 }, time.Minute, time.Millisecond)
	f.SetFaults(standin.Faults{})
	f.mustPut("b", "y") // on the same connections, past the calls that still wait
	cancel()
	calls.Wait()
}

func TestReactions(t *testing.T) {
	type outcome struct{ permanent, lookedUp bool }
	for fault, want := range map[standin.Fault]outcome{
		"NotServingRegion": {lookedUp: true}, "RegionMoved": {lookedUp: true}, "RegionOpening": {lookedUp: true}, "WrongRegion": {lookedUp: true},
		"ServerNotRunningYet": {lookedUp: true}, "RegionServerAborted": {lookedUp: true}, "NeverHeardOf": {lookedUp: true}, "FailedSanityCheck": {lookedUp: true},
		"RegionTooBusy": {}, "CallQueueTooBig": {}, "CallDropped": {}, "RpcThrottling": {}, "PleaseHold": {},
		"NoSuchColumnFamily": {permanent: true}, "AccessDenied": {permanent: true}, "DoNotRetryIO": {permanent: true},
	} {
		for _, level := range []string{"call", "action"} {
			t.Run(string(fault)+" "+level, func(t *testing.T) {
				f := start(t, standin.Options{})
				if f.failCalls(anyServer, "Multi", fault); level == "action" {
					f.SetFaults(standin.Faults{Action: func(string) standin.Fault { return fault }})
				}
				_, err := f.put("private")
				require.ErrorContains(t, err, string(fault))
				assert.NotContains(t, err.Error(), "private")
				f.SetFaults(standin.Faults{})
				f.mustPut("private")
				assert.Equal(t, want, outcome{Permanent(err), f.Calls("Scan") == 2})
			})
		}
	}
}

func TestTheGravestFailureIsReported(t *testing.T) {
	f := start(t, standin.Options{})
	f.SetFaults(standin.Faults{Action: func(row string) standin.Fault {
		return map[string]standin.Fault{"a": "RegionTooBusy", "b": "FailedSanityCheck", "z": "RegionMoved"}[row]
	}})
	left, err := f.client.Apply(t.Context(), people, "cdc", puts("a", "b", "c", "z"))
	require.False(t, Permanent(err), "a stale location could explain it")
	left, err = f.client.Apply(t.Context(), people, "cdc", left)
	assert.Len(t, left, 3)
	require.ErrorContains(t, err, "FailedSanityCheck")
	assert.True(t, Permanent(err))
}

func TestOnlyResultsConfirm(t *testing.T) {
	type results = [][]wire.Message
	outcome := func(index uint64) wire.Message { return wire.Message{}.AddUint(wire.OutcomeIndex, index) }
	refusal := wire.Message{}.AddString(wire.PairName, "RegionTooBusyException")
	for name, test := range map[string]struct {
		damage func(results) results
		left   []string
	}{
		"nothing":           {func(results) results { return nil }, []string{"a", "b", "g", "h"}},
		"no first region":   {func(r results) results { return r[1:] }, []string{"a", "b"}},
		"no first action":   {func(r results) results { return results{r[0][1:], r[1]} }, []string{"a"}},
		"one of them twice": {func(r results) results { return results{r[0], {r[1][1], r[1][1]}} }, []string{"g"}},
		"a region twice":    {func(r results) results { return results{r[0], r[0], r[0]} }, []string{"g", "h"}},
		"reversed":          {func(r results) results { return results{{r[1][1], r[1][0]}, {r[0][1]}} }, []string{"a"}},
		"no result":         {func(r results) results { return results{{outcome(0), r[0][1]}, r[1]} }, []string{"a"}},
		"no index":          {func(r results) results { return results{{wire.Message{}.Add(wire.OutcomeResult, nil), r[0][1]}, r[1]} }, []string{"a"}},
		"a stray index":     {func(r results) results { return results{{outcome(4).Add(wire.OutcomeResult, nil)}, r[1]} }, []string{"a", "b"}},
		"yes and no":        {func(r results) results { return results{{outcome(1).Add(wire.OutcomeException, refusal)}, r[0], r[1]} }, []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, standin.Options{})
			f.Split("people", "f")
			f.Move("people", "f")
			f.SetFaults(standin.Faults{Results: test.damage})
			left, err := f.put("a", "b", "g", "h")
			assert.Equal(t, test.left, left)
			assert.False(t, Permanent(err))
		})
	}
}

func TestAServerThatIsNeverRunningIsLookedUpAfresh(t *testing.T) {
	f := start(t, standin.Options{})
	f.mustPut("a")
	f.SetFaults(standin.Faults{Call: func(server int, _ string) standin.Fault {
		return map[int]standin.Fault{1: "ServerNotRunningYet"}[server]
	}})
	f.Move("people", "a")
	f.MoveMeta()
	for _, where := range []string{"127.0.0.1", "hbase:meta at"} {
		_, err := f.put("b")
		require.Regexp(t, "^"+where+".*ServerNotRunningYet", err)
	}
	f.mustPut("b")

	f.failCalls(standin.Master, "GetTableDescriptors", "ServerNotRunningYet")
	for range 3 {
		require.Error(t, f.client.EnsureTable(t.Context(), people, "cdc"))
	}
	assert.Equal(t, 3, f.Calls("GetActiveMaster"))
}

func TestSilenceAndHangUpsAreTransient(t *testing.T) {
	f := start(t, standin.Options{})
	f.failCalls(2, "Multi", standin.LostAnswer)
	left, err := f.put("a", "z")
	assert.Equal(t, []string{"z"}, left)
	assert.False(t, Permanent(err))
	f.SetFaults(standin.Faults{})
	f.mustPut("z")

	f.failCalls(anyServer, "Multi", standin.Silence)
	f.connect(Config{Masters: []string{f.Master}, Timeout: 50 * time.Millisecond})
	_, err = f.put("a")
	require.ErrorContains(t, err, "no answer within 50ms")
	assert.False(t, Permanent(err))
}

func TestRequestsShrinkToFit(t *testing.T) {
	f := start(t, standin.Options{MaxRequestBytes: 1000})
	var rows []string
	for n := range 200 {
		rows = append(rows, strconv.Itoa(n))
	}
	for attempts := 0; len(rows) > 0; attempts++ {
		require.Less(t, attempts, 50)
		rows, _ = f.put(rows...)
	}
	assert.Len(t, f.Rows("people"), 200)

	_, err := f.put(strings.Repeat("1", 600))
	require.ErrorContains(t, err, "hbase.ipc.max.request.size")
	assert.True(t, Permanent(err))
}

func TestEnsureTable(t *testing.T) {
	f := start(t, standin.Options{})
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() { assert.NoError(t, f.client.EnsureTable(t.Context(), Table{"shop", "orders"}, "cdc")) })
	}
	racers.Wait()
	assert.Equal(t, []string{"people", "shop:orders"}, f.Tables())

	err := f.client.EnsureTable(t.Context(), people, "other")
	require.ErrorContains(t, err, `lacks the column family "other"`)
	assert.True(t, Permanent(err))
}

func TestIncrementsRiseWhateverTheTime(t *testing.T) {
	f := start(t, standin.Options{})
	first, err := f.client.Increment(t.Context(), people, "a", "cdc", "n")
	require.NoError(t, err)
	f.Skew(-time.Hour)
	second, err := f.client.Increment(t.Context(), people, "a", "cdc", "n")
	require.NoError(t, err)
	assert.Equal(t, Counter{Value: 2, Timestamp: first.Timestamp + 1}, second)
}

func FuzzZnode(f *testing.F) {
	f.Add([]byte("\xff\x00\x00\x00\x02idPBUF\x0a\x02\x10\x01"))
	f.Add([]byte("\xff\xff\xff\xff\xffPBUF"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if server, err := parseZnode(data); err == nil {
			require.Contains(t, string(data), wire.Magic)
			require.Contains(t, string(data), string(server))
		}
	})
}
