//go:build integration

package hbase

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
)

const (
	benchmarkRows = 60_000
	// singlePutRows is fewer, since each takes a round trip.
	singlePutRows  = 2_500
	warmUpRounds   = 2
	measuredRounds = 3
	// defaultBatch is the kafka input's.
	defaultBatch = 500
)

var benchmarkJVM = []string{"-Xms3g", "-Xmx3g", "-XX:+UseParallelGC"}

// contender writes rows of nine columns, and says how long that took.
type contender struct {
	name  string
	rows  int
	write func(table string, rows int) (wall, cpu time.Duration)

	rates, costs []float64 // of each measured round
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkAgainstJava has the output and HBase's own client write the same rows
// to one cluster in turns, and checks that the tables come out alike. The output
// starts from JSON; Java starts from objects. The figures are medians.
func BenchmarkAgainstJava(b *testing.B) {
	c := startCluster(b, benchmarkJVM)
	javaWriter := startJavaWriter(b, "Writer", c.zooKeeper)
	output := c.output("")
	mutator := &contender{name: "mutator", rows: benchmarkRows, write: javaWriter("mutator")}
	put := &contender{name: "put", rows: singlePutRows, write: javaWriter("put")}
	// Like the mutator, the output overlaps its requests when it has several partitions.
	ours := &contender{name: "nekton", rows: benchmarkRows, write: outputWriter(b, output, 4)}
	alone := &contender{name: "nekton-1-partition", rows: benchmarkRows, write: outputWriter(b, output, 1)}
	race(b, c, mutator, ours, alone, put)
	for _, entry := range []*contender{ours, alone} {
		b.ReportMetric(median(entry.rates)/median(put.rates), entry.name+"-times-put")
		b.ReportMetric(median(entry.rates)/median(mutator.rates), entry.name+"-times-mutator")
	}
}

// BenchmarkPrivacy is BenchmarkAgainstJava with Kerberos, with and without encryption.
func BenchmarkPrivacy(b *testing.B) {
	c := startSecuredCluster(b, benchmarkJVM)
	keytab := c.kdc.Add("mover")
	var contenders []*contender
	for _, protection := range []string{"authentication", "privacy"} {
		javaWriter := startJavaWriter(b, slices.Concat([]string{"-Djava.security.krb5.conf=" + c.kdc.Config, "Writer", c.zooKeeper}, kerberosSettings,
			[]string{"hbase.client.keytab.file=" + keytab, "hbase.client.keytab.principal=mover", "hbase.rpc.protection=" + protection})...)
		output := c.output(c.kerberos("keytab: " + keytab + ", protection: " + protection))
		contenders = append(contenders,
			&contender{name: "mutator-" + protection, rows: benchmarkRows, write: javaWriter("mutator")},
			&contender{name: "nekton-" + protection, rows: benchmarkRows, write: outputWriter(b, output, 4)})
	}
	race(b, c.cluster, contenders...)
}

// race has the contenders write in turns, and reports their medians.
func race(b *testing.B, c cluster, contenders ...*contender) {
	for round := range warmUpRounds + measuredRounds {
		digests := map[int][]string{}
		for _, entry := range contenders {
			table := fmt.Sprint(entry.name, "-", round)
			c.do("create", table, "cdc", "1", "3", "5", "8")
			wall, cpu := entry.write(table, entry.rows)
			digest := c.do("digest", table)
			require.Equal(b, strconv.Itoa(entry.rows), digest[0], table)
			if digests[entry.rows] == nil {
				digests[entry.rows] = digest
			}
			require.Equal(b, digests[entry.rows], digest, table)
			c.do("drop", table)
			if round >= warmUpRounds {
				entry.rates = append(entry.rates, float64(entry.rows)/wall.Seconds())
				entry.costs = append(entry.costs, float64(cpu.Nanoseconds())/float64(entry.rows))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, entry := range contenders {
		b.ReportMetric(median(entry.rates), entry.name+"-rows/s")
		b.ReportMetric(median(entry.costs), entry.name+"-cpu-ns/row")
	}
}

func startJavaWriter(b *testing.B, args ...string) func(mode string) func(string, int) (wall, cpu time.Duration) {
	cmd := jvm(b, append([]string{"-Xms1g", "-Xmx1g", "-XX:+UseSerialGC"}, args...)...)
	cmd.Stderr = os.Stderr
	commands, err := cmd.StdinPipe()
	require.NoError(b, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	answers := bufio.NewReader(stdout)
	return func(mode string) func(string, int) (wall, cpu time.Duration) {
		return func(table string, rows int) (wall, cpu time.Duration) {
			fmt.Fprintln(commands, mode, table, rows)
			_, err := fmt.Fscanln(answers, &wall, &cpu)
			require.NoError(b, err)
			return wall, cpu
		}
	}
}

// outputWriter keeps one batch in flight for each partition, as the kafka input does.
func outputWriter(b *testing.B, output *plugintest.Component, partitions int) func(string, int) (wall, cpu time.Duration) {
	return func(table string, rows int) (wall, cpu time.Duration) {
		records := make([]string, rows)
		for n := range records {
			records[n] = dml(table, employee, "I", fmt.Sprintf(`{"EMPNO":%d,"ENAME":"%d-employee-%[1]d","JOB":"Software Engineer","MGR":991,`+
				`"HIREDATE":"03-DEC-2015","SAL":%[3]d,"COMM":1,"DEPTNO":%d,"EMP_ADDRESS":"San Jose"}`, n, n%10, 1000+n%9000, n%50), "ENAME")
		}
		all := messages(records)
		runtime.GC()
		start, cpuAtStart := time.Now(), plugintest.CPUTime()
		var writers sync.WaitGroup
		for partition := range slices.Chunk(all, rows/partitions) {
			writers.Go(func() {
				for batch := range slices.Chunk(partition, defaultBatch) {
					assert.False(b, slices.ContainsFunc(output.Write(batch...), func(err error) bool { return err != nil }))
				}
			})
		}
		writers.Wait()
		return time.Since(start), plugintest.CPUTime() - cpuAtStart
	}
}
