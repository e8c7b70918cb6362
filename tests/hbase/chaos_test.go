//go:build integration

package hbase

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// source is a table that changes at random, and reports it as Qlik does. Its
// topic has its name.
type source struct {
	name       string
	keys       int
	changesKey bool
	random     *rand.Rand
	rows       rows
	version    int
}

var sourceColumns = []string{"a", "b", "c", "id"} // in the order in which JSON has them

func (s *source) randomKey() string { return fmt.Sprintf("%04d", s.random.IntN(s.keys)) }

func (s *source) change() *kgo.Record {
	s.version++
	key, newKey, version := s.randomKey(), s.randomKey(), strconv.Itoa(s.version)
	before, operation, mask := s.rows[key], "UPDATE", 0b1000|s.random.IntN(8)
	switch roll := s.random.IntN(10); {
	case before == nil:
		operation = "INSERT" // of some columns only, so that any left from an earlier life show
		s.rows[key] = map[string]string{"id": key}
	case roll < 2:
		delete(s.rows, key)
		return s.event(key, "DELETE", before, nil, mask)
	case roll < 4 && s.changesKey && s.rows[newKey] == nil:
		after := map[string]string{"a": version, "b": version, "c": version, "id": newKey}
		delete(s.rows, key)
		s.rows[newKey] = after
		return s.event(newKey, operation, after, before, 0b1111)
	}
	before = maps.Clone(before)
	for i, column := range sourceColumns[:3] {
		if mask>>i&1 == 1 {
			s.rows[key][column] = version
		}
	}
	return s.event(key, operation, s.rows[key], before, mask)
}

func (s *source) event(key, operation string, data, before map[string]string, mask int) *kgo.Record {
	image := func(row map[string]string) []byte {
		var captured map[string]*string
		if row != nil {
			captured = map[string]*string{}
			for i, column := range sourceColumns {
				if captured[column] = nil; mask>>i&1 == 1 {
					captured[column] = new(row[column])
				}
			}
		}
		text, _ := json.Marshal(captured)
		return text
	}
	return &kgo.Record{Topic: s.name, Key: []byte(key), Value: fmt.Appendf(nil,
		`{"data":%s,"beforeData":%s,"headers":{"operation":%q,"columnMask":"%02X"}}`, image(data), image(before), operation, mask)}
}

func testChaos(t *testing.T, c cluster) {
	const group, rounds, changesPerRound = "chaos", 8, 25_000
	keyed := &source{name: "keyed", keys: 2000, random: rand.New(rand.NewPCG(1, 1)), rows: rows{}}
	// A key change spans two keys, so it is in order only on a single partition.
	rekeyed := &source{name: "rekeyed", keys: 200, changesKey: true, random: rand.New(rand.NewPCG(2, 2)), rows: rows{}}
	kafka := kafkatest.StartReal(t)
	kafka.CreateTopic(keyed.name, 6)
	kafka.CreateTopic(rekeyed.name, 1)
	c.do("create", keyed.name, "cdc", "3")
	producer := kafka.Client()

	// during acts while a round of changes flows, and then compares the tables with their sources.
	during := func(what string, act func()) {
		acted, before := make(chan struct{}), kafka.Count(keyed.name)
		var producing sync.WaitGroup
		defer producing.Wait()
		producing.Go(func() {
			for n := range changesPerRound {
				producer.Produce(t.Context(), keyed.change(), nil)
				if n%10 == 0 {
					producer.Produce(t.Context(), rekeyed.change(), nil)
				}
				if n%100 == 99 { // a trickle, so that the round outlasts the act
					select {
					case <-acted:
					case <-time.After(25 * time.Millisecond):
					}
				}
			}
			assert.NoError(t, producer.Flush(t.Context()))
		})
		harness.Until(t, "the round has begun", func() bool { return kafka.Count(keyed.name) > before+1000 })
		act()
		close(acted)
		producing.Wait()
		for _, s := range []*source{keyed, rekeyed} {
			kafka.WaitForGroup(group, s.name)
			require.Equal(t, s.rows, c.scan(s.name), "%s, after %s", s.name, what)
		}
	}
	start := func() *harness.Process {
		return harness.PipelineYAML(t, fmt.Sprintf(`
input:
  kafka: {seed_brokers: [%q], topics: [keyed, rekeyed], consumer_group: %s, session_timeout: 3s}
pipeline:
  processors:
    - cdc_normalize: {format: qlik, primary_keys: [id]}
output:
  hbase: {zookeeper_quorum: [%q]}
`, kafka.Address, group, c.zooKeeper))
	}
	waitForOwners := func(n int) {
		harness.Until(t, fmt.Sprint(n, " instances own partitions"), func() bool { return kafka.Owners(group) == n })
	}

	first, second := start(), start()
	waitForOwners(2)
	var third, fourth *harness.Process
	during("a third instance joined", func() { third = start(); waitForOwners(3) })
	during("a split", func() { c.do("split", keyed.name, "1000") })
	during("moves", func() { c.do("move", keyed.name, "1000"); c.do("move", "nekton_clock", keyed.name) })
	assert.Positive(t, first.Metric("nekton_retries")+second.Metric("nekton_retries")+third.Metric("nekton_retries"), "writes met the moves")
	during("a kill", func() { first.Kill(); fourth = start() })
	during("a split and a kill", func() { c.do("split", rekeyed.name, "0100"); second.Kill() })
	during("hbase:meta moved", func() {
		c.do("move", "hbase:meta", "x")
		c.do("move", keyed.name, "0000")
		c.do("move", keyed.name, "1000")
	})
	during("the server of hbase:meta stopped", func() { c.do("stopServerOf", "hbase:meta") })
	during("an instance left", func() { assert.Zero(t, third.Stop()) })
	assert.Zero(t, fourth.Stop())

	assert.Equal(t, rounds*changesPerRound, kafka.Count(keyed.name))
	assert.Equal(t, []string{"2"}, c.do("regions", keyed.name))
	assert.Len(t, c.do("regionServers"), 1)
	c.requireRows(keyed.name, keyed.rows)
	c.requireRows(rekeyed.name, rekeyed.rows)
}
