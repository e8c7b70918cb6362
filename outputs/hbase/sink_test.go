package hbase

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// history is a random stream of changes, and the table that it leads to.
type history struct {
	deleteNulls bool
	records     []string
	want        rows
}

var (
	modelKeys   = []string{"a", "b", "c", "d"}
	modelSchema = avro("k=string", "x=string", "y=string", "z=string")
)

func (h *history) add(t *rapid.T) {
	key, op := rapid.SampledFrom(modelKeys).Draw(t, "key"), rapid.SampledFrom([]string{"I", "U", "D"}).Draw(t, "op")
	change := rapid.MapOf(rapid.SampledFrom([]string{"x", "y", "z"}), rapid.Ptr(rapid.Just(fmt.Sprint(len(h.records))), true)).Draw(t, "change")
	change["k"] = &key
	text, _ := json.Marshal(change)
	h.records = append(h.records, dml(op, modelSchema, `["k"]`, string(text)))

	if h.want[key] == nil {
		h.want[key] = map[string]string{}
	}
	for column, value := range change {
		switch {
		case value != nil:
			h.want[key][column] = *value
		case h.deleteNulls:
			delete(h.want[key], column)
		default:
			h.want[key][column] = ""
		}
	}
	if op == "D" {
		delete(h.want, key)
	}
}

func randomFaults(seed uint64) standin.Faults {
	random := rand.New(rand.NewPCG(seed, 0))
	oneOf := func(faults ...standin.Fault) standin.Fault {
		if i := random.IntN(8 * len(faults)); i < len(faults) {
			return faults[i]
		}
		return ""
	}
	return standin.Faults{
		Call: func(int, string) standin.Fault {
			return oneOf(standin.LostAnswer, "CallQueueTooBig", "ServerNotRunningYet")
		},
		Action: func(string) standin.Fault { return oneOf(standin.Late, standin.Late, "RegionTooBusy", "NeverHeardOf") },
	}
}

func TestTheTableFollowsItsSourceThroughAnything(t *testing.T) {
	f := start(t, standin.Options{}, "")
	rapid.Check(t, func(t *rapid.T) {
		h := &history{deleteNulls: rapid.Bool().Draw(t, "deleteNulls"), want: rows{}}
		restart := func() {
			f.sink.client.Close()
			f.restart(fmt.Sprint("delete_null_cells: ", h.deleteNulls))
		}
		restart()
		f.CreateTable("t", "cdc")
		f.CreateTable("nekton_clock", clockFamily)
		f.SetFaults(randomFaults(rapid.Uint64().Draw(t, "faults")))
		writeFrom := func(t *rapid.T, offset int) {
			for batch := range slices.Chunk(h.records[offset:], rapid.IntRange(1, 20).Draw(t, "batch size")) {
				require.NoError(t, f.write(batch...))
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				offset := len(h.records)
				for range rapid.IntRange(1, 8).Draw(t, "changes") {
					h.add(t)
				}
				writeFrom(t, offset)
			},
			"crash and replay": func(t *rapid.T) {
				restart()
				writeFrom(t, max(0, len(h.records)-rapid.IntRange(0, 8).Draw(t, "uncommitted")))
			},
			"split":     func(t *rapid.T) { f.Split("t", rapid.SampledFrom(modelKeys).Draw(t, "at")) },
			"move":      func(t *rapid.T) { f.Move(rapid.SampledFrom(f.Tables()).Draw(t, "table"), "b"); f.MoveMeta() },
			"skew":      func(t *rapid.T) { f.Skew(time.Duration(rapid.IntRange(-2, 2).Draw(t, "minutes")) * time.Minute) },
			"land late": func(*rapid.T) { f.LandLate() },
			"":          func(t *rapid.T) { require.Equal(t, h.want, f.Rows("t")) },
		})
		f.LandLate()
		require.Equal(t, h.want, f.Rows("t"))
	})
}

func TestAKeyChangeWhoseNewRowIsBadKeepsTheOldOne(t *testing.T) {
	for policy, want := range map[fault.Policy][]string{fault.Stop: {"old"}, fault.Skip: {"later", "old"}} {
		f := start(t, standin.Options{}, "")
		delivery := record.NewDelivery(t.Context(), "source", 0, policy)
		at := func(offset int64, payload string) *service.Message {
			return plugintest.Attach(delivery, plugintest.Message(payload), offset)
		}
		batch := plugintest.Batch(
			at(0, insert(`{"k":"old"}`)),
			at(1, dml("D", simple, `["k"]`, `{"k":"old"}`)), at(1, insert(`{"k":""}`)),
			at(2, insert(`{"k":"later"}`)),
		)
		require.NoError(t, f.sink.Write(t.Context(), batch))
		assert.ErrorContains(t, batch.Failure(1), "is empty")
		assert.Equal(t, want, slices.Sorted(maps.Keys(f.Rows("t"))))
	}
}

func TestABatchTakesOneTick(t *testing.T) {
	f := start(t, standin.Options{}, "")
	f.CreateTable("t", "cdc")
	f.CreateTable("nekton_clock", clockFamily)
	require.NoError(t, f.write(`{"table":"t","schema":`+simple+`}`))
	assert.Zero(t, f.Calls("Mutate"), "DDL needs no timestamp")
	for batches := 1; batches <= 20; batches++ {
		require.NoError(t, f.write(insert(`{"k":"a"}`), insert(`{"k":"b"}`)))
		require.Equal(t, batches, f.Calls("Mutate"))
	}
}

func TestMissingTables(t *testing.T) {
	f := start(t, standin.Options{}, "column_family: d, clock_table: ops.clock, missing_table_wait: 0s")
	for _, key := range []string{"first", "second"} {
		f.DropTable("t")
		f.DropTable("ops:clock")
		require.NoError(t, f.write(insert(`{"k":"`+key+`"}`)))
		assert.Equal(t, rows{key: {"k": key}}, f.Rows("t"))
	}
	f.DropTable("t")
	f.restart("create_missing_tables: false")
	err := f.write(insert(`{"k":"a"}`))
	require.ErrorContains(t, err, "table t does not exist")
	assert.Equal(t, fault.KindFatal, fault.KindOf(err))
}

func TestConnectClassifiesAndWritesNothing(t *testing.T) {
	borrowed := httptest.NewTLSServer(nil) // for its certificate
	borrowed.Close()
	serverTLS := &tls.Config{Certificates: borrowed.TLS.Certificates}
	mutualTLS := &tls.Config{Certificates: borrowed.TLS.Certificates, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	const trusting = "tls: {enabled: true, skip_cert_verify: true}"
	for name, test := range map[string]struct {
		options       standin.Options
		fields, cause string
		kind          fault.Kind
	}{
		"plain":                 {},
		"TLS":                   {options: standin.Options{TLS: serverTLS}, fields: trusting},
		"Kerberos":              {standin.Options{Kerberos: true}, "", "it demands Kerberos", fault.KindFatal},
		"untrusted":             {standin.Options{TLS: serverTLS}, "tls: {enabled: true}", "certificate", fault.KindFatal},
		"no client certificate": {standin.Options{TLS: mutualTLS}, trusting, "certificate required", fault.KindFatal},
		"TLS is not offered":    {standin.Options{}, trusting, "does not look like a TLS handshake", fault.KindFatal},
		"TLS is needed":         {standin.Options{TLS: serverTLS}, "", "may need TLS", fault.KindTransient},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, test.options, test.fields)
			if err := f.sink.Connect(t.Context()); test.cause == "" {
				require.NoError(t, err)
				assert.Equal(t, 1, f.Calls("Scan"))
			} else {
				require.ErrorContains(t, err, test.cause)
				assert.Equal(t, test.kind, fault.KindOf(err))
			}
			assert.Empty(t, f.Tables())
		})
	}
}

func TestAClusterThatIsAwayIsWaitedFor(t *testing.T) {
	f := start(t, standin.Options{}, "")
	const outage = 200
	calls := 0
	f.SetFaults(standin.Faults{Call: func(int, string) standin.Fault {
		if calls++; calls <= outage {
			return standin.LostAnswer
		}
		return ""
	}})
	assert.Equal(t, fault.KindTransient, fault.KindOf(f.sink.Connect(t.Context())))
	require.NoError(t, f.write(insert(`{"k":"a"}`)))
	assert.Equal(t, rows{"a": {"k": "a"}}, f.Rows("t"))
}

func TestConfigurationErrors(t *testing.T) {
	for yaml, want := range map[string]string{
		`{}`:                                                    "set either this or masters",
		`{masters: [a], zookeeper_quorum: [b]}`:                 "set either this or masters",
		`{zookeeper_quorum: ["zk:2181/hbase"]}`:                 "is not a host or a host:port",
		`{masters: ["http://master:16000"]}`:                    "is not a host or a host:port",
		`{masters: [a], column_family: "a:b"}`:                  "column_family: a column family has",
		`{masters: [a], clock_table: hbase.clock}`:              "clock_table: the namespace hbase",
		`{masters: [a], zookeeper_znode_parent: x}`:             "must start with /",
		`{masters: [a], compat: true, delete_null_cells: true}`: "cannot go with compat",
	} {
		_, err := plugintest.Lint(t, "hbase", yaml)
		assert.ErrorContains(t, err, want, yaml)
	}
}

func TestAddressesGetTheirDefaultPort(t *testing.T) {
	parsed, err := spec().ParseYAML(`zookeeper_quorum: ["a, b:1", "::1", "[::1]", "[::1]:2"]`, nil)
	require.NoError(t, err)
	c := plugin.NewConfig(parsed)
	assert.Equal(t, []string{"a:2181", "b:1", "[::1]:2181", "[::1]:2181", "[::1]:2"}, readConfig(c).cluster.ZooKeeper)
	assert.NoError(t, c.Err())
}

// fakeCounter stamps increments as HBase does, for any number of clocks.
type fakeCounter struct {
	mu  sync.Mutex
	now hbase.Counter
}

func (f *fakeCounter) clock(roundTrip time.Duration) *clock {
	return &clock{begun: new(atomic.Int64), turn: make(chan struct{}, 1), tick: func(context.Context) (hbase.Counter, error) {
		defer time.Sleep(roundTrip)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.now = hbase.Counter{Value: f.now.Value + 1, Timestamp: max(time.Now().UnixMilli(), f.now.Timestamp+1)}
		return f.now, nil
	}}
}

func TestWaitingBatchesShareATickThatBeganAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := new(fakeCounter).clock(time.Second)
		stamps := make(chan int64, 4)
		for range cap(stamps) {
			go func() {
				stamp, _ := c.after(t.Context(), c.begun.Load())
				stamps <- stamp
			}()
			synctest.Wait()
		}
		first := <-stamps
		assert.Equal(t, []int64{first + 1000, first + 1000, first + 1000}, []int64{<-stamps, <-stamps, <-stamps})
	})
}

func TestBusyWritersDoNotCarryTheClockIntoTheFuture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counter := new(fakeCounter)
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() {
				c := counter.clock(100 * time.Microsecond)
				for range 1000 {
					stamp, _ := c.after(t.Context(), c.begun.Load())
					assert.Less(t, stamp-time.Now().UnixMilli(), int64(100))
				}
			})
		}
		writers.Wait()
	})
}
