//go:build integration

package hbase

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

// copies is how many rows go through each trap. A batch of 100 then holds whole
// sequences of events, and cuts others in two.
const copies = 60

// traps writes to one table, in batches of one size, and notes what should result.
// In events and rows, # stands for a name that is unique to the trap and the copy.
type traps struct {
	cluster
	table     string
	batchSize int
	trap      string
	want      rows
}

var trapSchema = avro("k:string", "a:string", "b:string")

func (s *traps) event(op, change string) string { return dml(s.table, trapSchema, op, change, "k") }

func (s *traps) write(output *plugintest.Component, events ...string) {
	var records []string
	for n := range copies {
		for _, event := range events {
			records = append(records, strings.ReplaceAll(event, "#", fmt.Sprint(s.trap, n)))
		}
	}
	for batch := range slices.Chunk(records, s.batchSize) {
		mustWrite(s.t, output, batch...)
	}
}

func (s *traps) expect(key string, cells map[string]string) {
	for n := range copies {
		filled := strings.NewReplacer("#", fmt.Sprint(s.trap, n))
		row := maps.Clone(cells)
		for qualifier, value := range row {
			row[qualifier] = filled.Replace(value)
		}
		s.want[filled.Replace(key)] = row
	}
}

func testTraps(t *testing.T, c cluster) {
	for _, size := range []int{1, 100} {
		s := &traps{cluster: c, table: fmt.Sprint("traps", size), batchSize: size, want: rows{}}
		c.do("create", s.table, "cdc", "3", "l")
		for name, run := range map[string]func(){
			"same millisecond": s.sameMillisecond, "multi order": s.multiOrder, "crash replay": s.crashReplay,
			"late request": s.lateRequest, "key update": s.keyUpdate, "separator": s.separator,
			"partial update": s.partialUpdate, "dropped column": s.droppedColumn, "clock skew": s.clockSkew,
			"old versions": s.oldVersions, "null": s.null,
		} {
			s.trap = name
			run()
			require.Equal(t, s.want, c.scan(s.table), "%s, in batches of %d", name, size)
		}
		c.requireRows(s.table, s.want)
	}
}

func (s *traps) sameMillisecond() {
	s.write(s.output(""), s.event("I", `{"k":"#","a":"1","b":"1"}`), s.event("D", `{"k":"#"}`), s.event("I", `{"k":"#","a":"2"}`))
	s.expect("#", map[string]string{"k": "#", "a": "2"})
}

func (s *traps) multiOrder() {
	var first sync.Once
	output := s.outputThrough("", func(x exchange) (response *wire.Frame) {
		if x.method == "Multi" {
			first.Do(func() { response = x.refuse("RegionTooBusyException") })
		}
		if response == nil {
			return passOn(x)
		}
		return response
	})
	s.write(output, s.event("U", `{"k":"#","a":"1"}`), s.event("U", `{"k":"#","a":"2"}`))
	require.Contains(s.t, output.Log.String(), "RegionTooBusy")
	s.expect("#", map[string]string{"k": "#", "a": "2"})
}

func (s *traps) crashReplay() {
	for range 2 {
		s.write(s.output(""), s.event("I", `{"k":"#","a":"1"}`), s.event("D", `{"k":"#"}`), s.event("I", `{"k":"#","a":"2"}`))
	}
	s.expect("#", map[string]string{"k": "#", "a": "2"})
}

// lateRequest lets the first delete time out. At the end it lands, and so does
// every other request once more, newest first.
func (s *traps) lateRequest() {
	s.write(s.output(""), s.event("I", `{"k":"#","a":"1","b":"1"}`))
	seen := make(chan exchange, 100*copies)
	output := s.outputThrough("timeout: 1s", func(x exchange) *wire.Frame {
		if x.method == "Multi" {
			if seen <- x; len(seen) == 1 {
				return nil
			}
		}
		return passOn(x)
	})
	s.write(output, s.event("D", `{"k":"#"}`))
	s.write(output, s.event("I", `{"k":"#","a":"2"}`))
	require.Contains(s.t, output.Log.String(), "no answer within 1s")
	var stale []exchange
	for len(seen) > 0 {
		stale = append(stale, <-seen)
	}
	for _, x := range slices.Backward(stale) {
		require.True(s.t, x.forward().Body.Get(wire.MultiRegionResult).Get(wire.RegionResultOutcome).Has(wire.OutcomeResult))
	}
	s.expect("#", map[string]string{"k": "#", "a": "2"})
}

func (s *traps) keyUpdate() {
	s.write(s.output(""), s.event("I", `{"k":"#","a":"1"}`), s.event("D", `{"k":"#"}`), s.event("I", `{"k":"# new","a":"1"}`))
	s.expect("# new", map[string]string{"k": "# new", "a": "1"})
}

func (s *traps) separator() {
	pair := func(a, b string) string {
		return dml(s.table, trapSchema, "I", fmt.Sprintf(`{"a":%q,"b":%q}`, a, b), "b", "a")
	}
	s.write(s.output(""), pair("#a:b", "c"), pair("#a", "b:c"))
	s.expect(`#a\:b:c`, map[string]string{"a": "#a:b", "b": "c"})
	s.expect(`#a:b\:c`, map[string]string{"a": "#a", "b": "b:c"})
	s.write(s.output("compat: true"), pair("#a:b", "c"), pair("#a", "b:c"))
	s.expect("#a:b:c", map[string]string{"a": "#a", "b": "b:c"})
}

func (s *traps) partialUpdate() {
	s.write(s.output(""), s.event("I", `{"k":"#","a":"1","b":"1"}`), s.event("U", `{"k":"#","a":"2"}`))
	s.expect("#", map[string]string{"k": "#", "a": "2", "b": "1"})
}

func (s *traps) droppedColumn() {
	narrow, output := avro("k:string", "a:string"), s.output("")
	s.write(output, s.event("I", `{"k":"#","a":"1","b":"1"}`), s.event("I", `{"k":"# kept","a":"1","b":"1"}`), ddl(s.table, narrow),
		dml(s.table, narrow, "D", `{"k":"#"}`, "k"), dml(s.table, narrow, "U", `{"k":"# kept","a":"2"}`, "k"))
	s.expect("# kept", map[string]string{"k": "# kept", "a": "2", "b": "1"})
}

// clockSkew sets the servers back, since the output never reads its own clock.
func (s *traps) clockSkew() {
	s.write(s.output(""), s.event("U", `{"k":"#","a":"1"}`))
	s.do("skew", "-60000")
	defer s.do("skew", "0")
	s.write(s.output(""), s.event("U", `{"k":"#","a":"2"}`))
	s.expect("#", map[string]string{"k": "#", "a": "2"})

	client := hbase.New(hbase.Config{Masters: []string{s.master}, User: "nekton", Timeout: time.Minute})
	defer client.Close()
	fresh, err := client.Increment(s.t.Context(), hbase.Table{Namespace: "default", Name: "nekton_clock"}, "unused "+s.table, "c", "ticks")
	require.NoError(s.t, err)
	require.LessOrEqual(s.t, fresh.Timestamp, time.Now().Add(-time.Minute).UnixMilli(), "the skew took effect")
}

func (s *traps) oldVersions() {
	s.write(s.output(""), s.event("I", `{"k":"#","a":"1"}`), s.event("U", `{"k":"#","a":"2"}`), s.event("D", `{"k":"#"}`))
}

func (s *traps) null() {
	output := s.output("delete_null_cells: true")
	s.write(output, s.event("I", `{"k":"#","a":"1","b":"1"}`))
	s.write(output, s.event("U", `{"k":"#","a":"2"}`))
	s.write(output, s.event("U", `{"k":"#","a":null,"b":null}`), s.event("U", `{"k":"#","b":""}`))
	s.expect("#", map[string]string{"k": "#", "b": ""})
	s.write(s.output(""), s.event("I", `{"k":"# empty","a":"1"}`), s.event("U", `{"k":"# empty","a":null}`))
	s.expect("# empty", map[string]string{"k": "# empty", "a": ""})
}
