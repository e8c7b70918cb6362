//go:build integration

package hbase

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// The servers' limits, which are low so that tests can reach them.
const (
	maxCellBytes    = 256 << 10
	maxRequestBytes = 1 << 20
)

// TestIntegrationHBase shares one cluster, which checks permissions and accepts
// connections with and without TLS.
func TestIntegrationHBase(t *testing.T) {
	const accessController = "org.apache.hadoop.hbase.security.access.AccessController"
	harness.Binary(t) // so that the build does not count as a subtest's time
	identity := harness.NewIdentity(t)
	shared := startCluster(t, []string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"},
		fmt.Sprint("hbase.server.keyvalue.maxsize=", maxCellBytes), fmt.Sprint("hbase.ipc.max.request.size=", maxRequestBytes),
		"hbase.security.authorization=true", "hbase.coprocessor.master.classes="+accessController, "hbase.coprocessor.region.classes="+accessController,
		"hbase.quota.enabled=true", "hbase.quota.refresh.period=1000",
		"hbase.regionserver.quotas.fs.utilization.chore.period=500", "hbase.regionserver.quotas.fs.utilization.chore.delay=0",
		"hbase.regionserver.quotas.region.size.reporting.chore.period=500", "hbase.regionserver.quotas.region.size.reporting.chore.delay=0",
		"hbase.master.quotas.observer.chore.period=500", "hbase.master.quotas.observer.chore.delay=0",
		"hbase.regionserver.quotas.policy.refresher.chore.period=500", "hbase.regionserver.quotas.policy.refresher.chore.delay=0",
		"hbase.server.netty.tls.enabled=true", "hbase.rpc.tls.keystore.location="+identity.File, "hbase.rpc.tls.truststore.location="+identity.File)
	shared.do("grant", "hbase:acl", "nekton", "RWCA")
	run := func(name string, test func(*testing.T, cluster)) {
		t.Run(name, func(t *testing.T) {
			c := shared
			c.t = t
			test(t, c)
		})
	}
	run("manual", testManual)
	run("cells", testCells)
	run("float keys", testFloatKeys)
	run("racing DDL", testRacingDDL)
	run("traps", testTraps)
	run("limits", testLimits)
	run("fatal", testFatal)
	run("foreign table", testForeignTable)
	run("disabled table", testDisabledTable)
	run("vanished table", testVanishedTable)
	run("space quota", testSpaceQuota)
	run("throttle", testThrottle)
	run("TLS", func(t *testing.T, c cluster) { testTLS(t, c, identity) })
	run("damaged answers", testDamagedAnswers)
	run("not running yet", testNotRunningYet)
	run("on_error", func(t *testing.T, c cluster) { checkOnError(t, kafkatest.StartFake(t).Cluster, c.zooKeeper, c.scan) })
	run("chaos", testChaos) // last, since it stops a server
}

func testManual(t *testing.T, c cluster) {
	kafka := kafkatest.StartFake(t)
	p := startShipped(t, kafka.Cluster, c.zooKeeper, "records", "stop", manualDDL, manualDML)
	kafka.WaitForGroup("records", "records")
	assert.Zero(t, p.Stop())
	assert.Equal(t, []string{"cdc"}, c.do("families", "GGTEST:TESTANOTHER"))
	assert.Equal(t, scott, c.scan("GGTEST_EMPLOYEE"))
	assert.Equal(t, []string{"1234", "San Jose"}, c.do("read", "GGTEST_EMPLOYEE", "Scott", "SAL:long", "EMP_ADDRESS:string"))
}

func testCells(t *testing.T, c cluster) {
	columns := []string{"k:string", "yes:boolean", "no:boolean", "i:int", "l:long", "f:float", "d:double", "nan:double", "b:bytes"}
	mustWrite(t, c.output(""), dml("cells", avro(columns...), "I",
		`{"k":"Zoë 🐟","yes":true,"no":false,"i":-2,"l":9007199254740993,"f":0.1,"d":-1.5e300,"nan":"NaN","b":"AP8="}`, "k"))
	assert.Equal(t, []string{"Zoë 🐟", "true", "false", "-2", "9007199254740993", "0.1", "-1.5E300", "NaN", "00ff"},
		c.do(append([]string{"read", "cells", "Zoë 🐟"}, columns...)...))
}

// testFloatKeys compares row keys under compat with what this JVM prints.
func testFloatKeys(t *testing.T, c cluster) {
	random := rand.New(rand.NewPCG(7, 7))
	numbers := []float64{0, 1, 0.001, 9.999e-4, 1e7, 9999999, 2e23, 1e23, 2e-3, math.MaxFloat64, math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat32}
	for power := -1074; power < 1024; power++ {
		numbers = append(numbers, math.Ldexp(1, power))
	}
	for range 4000 {
		short, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", random.IntN(1000), random.IntN(70)-30), 64)
		numbers = append(numbers, short, math.Float64frombits(random.Uint64()), math.Ldexp(random.Float64(), random.IntN(140)-40))
	}
	printed, records := map[string]bool{}, []string{}
	doubles, floats := []string{"printDoubles"}, []string{"printFloats"}
	add := func(kind string, f float64, width int) bool {
		finite := !math.IsNaN(f) && !math.IsInf(f, 0)
		if finite {
			records = append(records, dml("float_keys", avro("k:"+kind), "I", `{"k":`+strconv.FormatFloat(f, 'e', -1, width)+`}`, "k"))
		}
		return finite
	}
	for _, f := range numbers {
		if add("double", f, 64) {
			doubles = append(doubles, fmt.Sprintf("%016x", math.Float64bits(f)))
		}
		if add("float", float64(float32(f)), 32) {
			floats = append(floats, fmt.Sprintf("%08x", math.Float32bits(float32(f))))
		}
	}
	for _, text := range append(c.do(doubles...), c.do(floats...)...) {
		printed[text] = true
	}
	require.True(t, printed["1.9999999999999998E23"], "this needs Java 17, whose digits are not always the fewest")
	mustWrite(t, c.output("compat: true"), records...)

	var unexpected []string
	for key := range c.scan("float_keys") {
		if !printed[key] {
			unexpected = append(unexpected, key)
		}
		delete(printed, key)
	}
	assert.Empty(t, unexpected)
	assert.Empty(t, printed, "these keys are missing")
}

func testRacingDDL(t *testing.T, c cluster) {
	names := []string{"a", "b", "c", "d", "e", "f"}
	var racers sync.WaitGroup
	for _, name := range names {
		output := c.output("create_missing_tables: false, clock_table: race.clock")
		racers.Go(func() {
			for range 2 {
				assert.Equal(t, []error{nil, nil}, output.Write(messages([]string{ddl("race.a.b", avro()), named("race.a.b", name)})...))
			}
		})
	}
	racers.Wait()
	assert.Equal(t, namedRows(names...), c.scan("race:a.b"))

	output := c.output("missing_table_wait: 100ms")
	mustWrite(t, output, named("race.a.b", "before"))
	c.do("drop", "race:a.b")
	mustWrite(t, output, named("race.a.b", "after"))
	assert.Equal(t, namedRows("after"), c.scan("race:a.b"))
}

func testLimits(t *testing.T, c cluster) {
	sized := func(key string, cellBytes int) string {
		value := strings.Repeat("x", cellBytes-wire.CellOverhead-len(key+"cdc"+"v"))
		return dml("limits", avro("k:string", "v:string"), "I", fmt.Sprintf(`{"k":%q,"v":%q}`, key, value), "k")
	}
	output, longest := c.output(fmt.Sprint("max_cell_bytes: ", maxCellBytes)), strings.Repeat("k", wire.MaxRowBytes)
	mustWrite(t, output, sized(longest, maxCellBytes))
	var overOneRequest []string
	for n := range 3 * maxRequestBytes / maxCellBytes {
		overOneRequest = append(overOneRequest, sized(strconv.Itoa(n), maxCellBytes))
	}
	mustWrite(t, output, overOneRequest...)
	assert.Len(t, c.scan("limits"), 1+len(overOneRequest))

	for _, err := range output.Write(messages([]string{sized("k", maxCellBytes+1), sized(longest+"k", maxCellBytes)})...) {
		assert.Equal(t, fault.KindBad, fault.KindOf(err))
	}
	c.requireFatal("", sized("k", maxCellBytes+1), "hbase.server.keyvalue.maxsize")
}

func (c cluster) requireFatal(fields, payload, cause string) {
	c.t.Helper()
	requireStops(c.t, c.output(fields), payload, cause)
}

func testFatal(t *testing.T, c cluster) {
	c.do("create", "other_family", "other", "1")
	c.requireFatal("", named("other_family", "private"), "lacks the column family")
	c.requireFatal("", ddl("other_family", avro()), "lacks the column family")
	c.requireFatal("create_missing_tables: false", named("absent", "private"), "does not exist")

	mustWrite(t, c.output(""), named("guarded", "first"))
	c.do("grant", "nekton_clock", "writer", "W")
	c.requireFatal("user: writer", named("guarded", "private"), "AccessDenied")
	c.requireFatal("user: writer", ddl("unguarded", avro()), "AccessDenied")
	c.do("grant", "guarded", "writer", "W")
	mustWrite(t, c.output("user: writer"), ddl("guarded", avro()), named("guarded", "second"))
	assert.Equal(t, namedRows("first", "second"), c.scan("guarded"))

	c.do("veto", "guarded")
	c.requireFatal("", named("guarded", "private"), "VetoException")

	requireStops(t, outputAt(t, c.do("kerberosServer")[0], ""), named("guarded", "private"), "Kerberos")
}

func testTLS(t *testing.T, c cluster, identity harness.Identity) {
	settings := func(trusted, own harness.Identity) string {
		return fmt.Sprintf("tls: {enabled: true, root_cas_file: %q, client_certs: [{cert_file: %q, key_file: %[2]q}]}", trusted.File, own.File)
	}
	mustWrite(t, outputAt(t, c.master, settings(identity, identity)), named("secure", "first"))
	stranger := harness.NewIdentity(t)
	c.requireFatal(settings(stranger, identity), named("secure", "private"), "certificate")
	c.requireFatal(settings(identity, stranger), named("secure", "private"), "tls")
	c.requireFatal(fmt.Sprintf("tls: {enabled: true, root_cas_file: %q}", identity.File), named("secure", "private"), "tls")
	assert.Equal(t, namedRows("first"), c.scan("secure"))
}

// testDamagedAnswers has the proxy deliver part of each request, so that what
// the answer leaves out is really not written. The answer comes in reverse.
func testDamagedAnswers(t *testing.T, c cluster) {
	c.do("create", "damaged", "cdc", "1", "c", "e", "g")
	multis := 0
	output := c.outputThrough("", func(x exchange) *wire.Frame {
		if x.method != "Multi" {
			return passOn(x)
		}
		multis++
		response := x.withoutLastActions(t).forward()
		var results []wire.Message
		for result := range response.Body.All(wire.MultiRegionResult) {
			var reversed wire.Message
			for _, outcome := range slices.Backward(slices.Collect(result.All(wire.RegionResultOutcome))) {
				reversed = reversed.Add(wire.RegionResultOutcome, outcome)
			}
			results = append(results, reversed)
		}
		response.Body = wire.Message{}
		for _, result := range slices.Backward(results) {
			response.Body = response.Body.Add(wire.MultiRegionResult, result)
		}
		return &response
	})
	names := strings.Fields("a1 a2 a3 c1 c2 c3 e1 e2 e3 g1 g2 g3")
	var records []string
	for _, name := range names {
		records = append(records, named("damaged", name))
	}
	mustWrite(t, output, records...)
	assert.Equal(t, namedRows(names...), c.scan("damaged"))
	assert.Greater(t, multis, 2, "two servers, and then the repeats")
}

// testNotRunningYet moves a region off a server that from then on refuses it,
// as one does that has restarted at the same address and is stuck.
func testNotRunningYet(t *testing.T, c cluster) {
	var mu sync.Mutex
	var stuck string
	var refusing bool
	output := c.outputThrough("", func(x exchange) *wire.Frame {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case x.method != "Multi":
		case !refusing:
			stuck = x.server
		case x.server == stuck:
			return x.refuse("ipc.ServerNotRunningYetException")
		}
		return passOn(x)
	})
	c.do("create", "stuck", "cdc", "1")
	mustWrite(t, output, named("stuck", "first"))
	c.do("move", "stuck", "first")
	mu.Lock()
	refusing = true
	mu.Unlock()
	mustWrite(t, output, named("stuck", "second"))
	assert.Contains(t, output.Log.String(), "ServerNotRunningYet")
	assert.Equal(t, namedRows("first", "second"), c.scan("stuck"))
}
