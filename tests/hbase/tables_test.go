//go:build integration

package hbase

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/tests/internal/harness"
)

func deleted(table, name string) string {
	return dml(table, avro("name:string"), "D", fmt.Sprintf(`{"name":%q}`, name), "name")
}

// client is what "nekton check" asks with.
func (c cluster) client(user string) *hbase.Client {
	client := hbase.New(hbase.Config{Masters: []string{c.master}, User: user, Timeout: harness.Patience})
	c.t.Cleanup(client.Close)
	return client
}

func inDefault(name string) hbase.Table {
	return hbase.Table{Namespace: hbase.DefaultNamespace, Name: name}
}

// writeUntilLogged keeps writing a batch until the log has the cause. It returns
// where the outcome of the write that is held up will come.
func writeUntilLogged(t *testing.T, output *plugintest.Component, cause string, records ...string) <-chan error {
	logged := func() bool { return strings.Contains(output.Log.String(), cause) }
	written := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !logged() {
			err = errors.Join(output.Write(messages(records)...)...)
		}
		written <- err
	}()
	harness.Until(t, "the log says "+cause, func() bool { return logged() || len(written) > 0 })
	require.Contains(t, output.Log.String(), cause)
	return written
}

func testForeignTable(t *testing.T, c cluster) {
	c.do("create", "foreign", "theirs", "1")
	mustWrite(t, c.output("column_family: theirs"), named("foreign", "private"), named("foreign", "other"))
	for _, table := range []string{"foreign", "nekton_clock"} {
		c.do("grant", table, "deleter", "W")
	}
	for _, user := range []string{"nekton", "deleter"} {
		c.requireFatal("user: "+user, deleted("foreign", "private"), "lacks the column family")
		assert.ErrorContains(t, c.client(user).Inspect(t.Context(), inDefault("foreign"), "cdc"), "lacks the column family")
	}
	mustWrite(t, c.output("column_family: theirs, user: deleter"), deleted("foreign", "other"))

	c.do("addFamily", "foreign", "further")
	c.do("grant", "nekton_clock", "narrow", "W")
	c.do("grantFamily", "foreign", "narrow", "theirs")
	mustWrite(t, c.output("column_family: theirs, user: narrow"), named("foreign", "private"))
	c.requireFatal("column_family: theirs, user: narrow", deleted("foreign", "private"), "AccessDenied")
	assert.Equal(t, namedRows("private"), c.scan("foreign"))
}

func testDisabledTable(t *testing.T, c cluster) {
	output := c.output("")
	mustWrite(t, output, named("resting", "first"))
	c.do("disable", "resting")
	written := writeUntilLogged(t, output, "the table is disabled", named("resting", "second"))
	require.ErrorIs(t, c.client("stranger").Inspect(t.Context(), inDefault("resting"), "cdc"), hbase.ErrDisabled)
	c.do("enable", "resting")
	require.NoError(t, <-written)
	assert.Equal(t, namedRows("first", "second"), c.scan("resting"))
}

func testVanishedTable(t *testing.T, c cluster) {
	c.do("create", "vanishing", "cdc", "1")
	for _, create := range []bool{true, false} {
		output := c.output(fmt.Sprint("missing_table_wait: 1h, create_missing_tables: ", create))
		mustWrite(t, output, named("vanishing", "before"))
		c.do("drop", "vanishing")
		written := make(chan []error)
		go func() {
			written <- output.Write(messages([]string{ddl("vanishing", avro()), named("vanishing", "after")})...)
		}()
		harness.Until(t, "the table is missed", func() bool { return strings.Contains(output.Log.String(), "has vanished") })
		c.do("create", "vanishing", "cdc", "1", "m")
		assert.Equal(t, []error{nil, nil}, <-written)
		assert.Equal(t, namedRows("after"), c.scan("vanishing"))

		truncated := make(chan struct{})
		go func() {
			defer close(truncated)
			c.do("truncate", "vanishing")
		}()
		for done := false; !done; mustWrite(t, output, named("vanishing", "during")) {
			select {
			case <-truncated:
				done = true
			default:
			}
		}
		assert.Equal(t, namedRows("during"), c.scan("vanishing"))
		assert.Equal(t, []string{"2"}, c.do("regions", "vanishing"))
	}
}

func testSpaceQuota(t *testing.T, c cluster) {
	output := c.output("")
	over := func(table string) bool {
		over, err := c.client("nekton").OverSpaceQuota(t.Context(), inDefault(table))
		require.NoError(t, err)
		return over
	}
	mustWrite(t, output, named("full", "first"))
	assert.Contains(t, output.Log.String(), "Created table full")
	c.do("flush", "full")
	c.do("limitSpace", "full", "1")
	written := writeUntilLogged(t, output, "over quota", named("full", "second"))
	assert.Equal(t, []bool{true, false}, []bool{over("full"), over("nekton_clock")})
	c.do("limitSpace", "full", "1000000000")
	require.NoError(t, <-written)
	assert.Equal(t, namedRows("first", "second"), c.scan("full"))
}

func testThrottle(t *testing.T, c cluster) {
	c.do("create", "throttled", "cdc", "1")
	c.do("throttle", "throttled", "50")
	var names, records []string
	for n := range 120 {
		names = append(names, fmt.Sprint(n))
		records = append(records, named("throttled", names[n]))
	}
	require.NoError(t, <-writeUntilLogged(t, c.output(""), "over quota", records...))
	assert.Equal(t, namedRows(names...), c.scan("throttled"))
}
