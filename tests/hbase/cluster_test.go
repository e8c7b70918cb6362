//go:build integration

package hbase

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	_ "github.com/nekton/nekton/outputs/hbase"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
)

const hbaseServer = "org.apache.hbase:hbase-server:2.6.4-hadoop3"

// cluster is Apache HBase on loopback, with its official client at hand.
type cluster struct {
	t                 testing.TB
	control           string
	zooKeeper, master string
}

// jvm prepares one of the programs in testdata.
func jvm(t testing.TB, args ...string) *exec.Cmd {
	classpath := java.Compile(t, java.Classpath(t, hbaseServer), "testdata/Cluster.java", "testdata/Client.java", "testdata/Writer.java")
	options := []string{"-Dlog4j.configuration=file:testdata/log4j.properties", "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true"}
	options = append(options, "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED")
	for _, opened := range []string{"java.io", "java.nio", "sun.nio.ch", "java.lang", "java.lang.reflect", "jdk.internal.ref", "jdk.internal.misc", "java.util", "java.util.concurrent"} {
		options = append(options, "--add-opens=java.base/"+opened+"=ALL-UNNAMED")
	}
	return java.Command(classpath, append(options, args...)...)
}

// startCluster takes the JVM's options, and HBase's settings as name=value.
func startCluster(t testing.TB, options []string, settings ...string) cluster {
	cmd := jvm(t, slices.Concat(options, []string{"Cluster", t.TempDir()}, settings)...)
	_, err := cmd.StdinPipe() // so that it ends with this process, whatever happens
	require.NoError(t, err)
	process := harness.Start(t, cmd)
	process.WaitFor(" is ready")
	c := cluster{t: t, control: regexp.MustCompile(`(\S+) is ready`).FindStringSubmatch(process.Stdout.String())[1]}
	c.zooKeeper, c.master = c.do("zookeeper")[0], c.do("master")[0]
	return c
}

// do runs a command of Cluster.java or Client.java, and returns its lines.
func (c cluster) do(words ...string) []string {
	c.t.Helper()
	client := http.Client{Timeout: harness.Patience}
	response, err := client.Post("http://"+c.control, "text/plain", strings.NewReader(strings.Join(words, "\n")))
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.Equal(c.t, http.StatusOK, response.StatusCode, "%s: %s", words[0], text)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (c cluster) scan(table string) rows {
	c.t.Helper()
	found := rows{}
	for _, line := range c.do("scan", table) {
		var parts [3]string
		for i, digits := range strings.Split(line, ",")[:len(parts)] {
			part, err := hex.DecodeString(digits)
			require.NoError(c.t, err)
			parts[i] = string(part)
		}
		if found[parts[0]] == nil {
			found[parts[0]] = map[string]string{}
		}
		found[parts[0]][parts[1]] = parts[2]
	}
	return found
}

// requireRows checks a table as it is, after a flush, and after a major compaction.
func (c cluster) requireRows(table string, want rows) {
	c.t.Helper()
	require.Equal(c.t, want, c.scan(table))
	c.do("flush", table)
	require.Equal(c.t, want, c.scan(table), "after a flush")
	hasMarkers := func() bool {
		return slices.ContainsFunc(c.do("scanRaw", table), func(cell string) bool { return !strings.HasSuffix(cell, ",Put") })
	}
	require.True(c.t, hasMarkers(), "without delete markers, there is no telling that the table was compacted")
	harness.Until(c.t, "a major compaction has purged the delete markers", func() bool {
		c.do("compact", table)
		return !hasMarkers()
	})
	require.Equal(c.t, want, c.scan(table), "after a major compaction")
}

// output starts the output, given any more of its fields in flow style.
func (c cluster) output(fields string) *plugintest.Component {
	return outputWith(c.t, fmt.Sprintf("zookeeper_quorum: [%q], %s", c.zooKeeper, fields))
}

// outputAt is output for a cluster that is found through its master.
func outputAt(t testing.TB, master, fields string) *plugintest.Component {
	return outputWith(t, fmt.Sprintf("masters: [%q], %s", master, fields))
}

func outputWith(t testing.TB, fields string) *plugintest.Component {
	return plugintest.Output(t, "hbase: {"+fields+"}")
}

// requireStops checks that an output stops as it connects or writes, and that it
// keeps the word "private" to itself.
func requireStops(t testing.TB, output *plugintest.Component, payload, cause string) {
	t.Helper()
	err := output.Write(plugintest.Message(payload))[0]
	require.ErrorContains(t, err, cause)
	require.Equal(t, fault.KindFatal, fault.KindOf(err))
	require.NotContains(t, err.Error()+output.Log.String(), "private")
}

// As in the binary, an output that has stopped fails its writes instead of holding them.
func init() { plugin.OnFatal(func(error) {}) }

func messages(records []string) service.MessageBatch {
	batch := make(service.MessageBatch, len(records))
	for i, payload := range records {
		batch[i] = plugintest.Message(payload)
	}
	return batch
}

func mustWrite(t testing.TB, output *plugintest.Component, records ...string) {
	t.Helper()
	for _, err := range output.Write(messages(records)...) {
		require.NoError(t, err)
	}
}
