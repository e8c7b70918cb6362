//go:build integration

package faults

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	ably "github.com/nekton/nekton/internal/client/ably/standin"
	ems "github.com/nekton/nekton/internal/client/ems/standin"
	hbase "github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// destination is what one of the outputs writes to.
type destination struct {
	// output returns the output's config, for the link of this name.
	output func(link string) string
	encode func(change) []byte
	// afterRound, if set, runs when the round's records are all written.
	afterRound func(round string)
	// check says what is wrong with a key, given its last change, or returns "".
	// read returns it, once nothing is written any more.
	read func(*testing.T) (check func(last change) string)
}

func asJSON(c change) []byte { return fmt.Appendf(nil, `{"id":%q,"version":%d}`, c.key, c.version) }

// arrivals holds each key's versions, in the order in which they came.
type arrivals map[string][]int

func (a arrivals) addJSON(t *testing.T, key, value string) {
	var row struct {
		ID      string `json:"id"`
		Version int    `json:"version"`
	}
	require.NoError(t, json.Unmarshal([]byte(value), &row))
	require.Equal(t, key, row.ID)
	a[key] = append(a[key], row.Version)
}

func (a arrivals) check(last change) string {
	versions, next := a[last.key], 0
	for _, version := range versions {
		if version > next {
			return fmt.Sprintf("version %d came before %d", version, next)
		}
		next = max(next, version+1)
	}
	if next <= last.version {
		return fmt.Sprintf("version %d never came", next)
	}
	if end := versions[len(versions)-1]; end != last.version {
		return fmt.Sprintf("ends on version %d, not %d", end, last.version)
	}
	return ""
}

func startKafkaDestination(w *world, _ *mishaps) destination {
	w.kafka.CreateTopic("sink", 3)
	return destination{
		encode: asJSON,
		output: func(link string) string {
			return fmt.Sprintf("kafka: {seed_brokers: [%q], topic: sink, client_id: %s}", w.kafka.Proxied, link)
		},
		read: func(t *testing.T) func(change) string {
			got := arrivals{}
			dump := java.Run(t, java.Compile(t, kafkatest.Classpath(t), "testdata/Dump.java"), nil, "Dump", w.kafka.Address, "sink")
			for line := range strings.Lines(string(dump)) {
				key, value, _ := strings.Cut(line, " ")
				got.addJSON(t, key, value)
			}
			return got.check
		},
	}
}

func startEMS(w *world, _ *mishaps) destination {
	server := ems.New("AppKey k3y")
	return destination{
		encode: asJSON,
		output: func(link string) string {
			return fmt.Sprintf("ems: {endpoint: %q, authorization: AppKey k3y, table: t, primary_keys: [id], error_policy: retry, retry_interval: 200ms, max_retries: 100000}",
				w.network.link(link).serveHTTP(server)+ems.Path)
		},
		read: func(t *testing.T) func(change) string {
			got, table := arrivals{}, map[string]string{}
			for _, upload := range server.Uploads() {
				for _, row := range upload.Rows {
					version, err := strconv.Atoi(row["version"])
					require.NoError(t, err)
					got[row["id"]] = append(got[row["id"]], version)
				}
			}
			_, rows := server.Table("t")
			for _, row := range rows {
				table[row["id"]] = row["version"]
			}
			return func(last change) string {
				if table[last.key] != strconv.Itoa(last.version) {
					return fmt.Sprintf("the table has version %q, not %d", table[last.key], last.version)
				}
				return got.check(last) // the order column would hide a late upload from the table
			}
		},
	}
}

func startAbly(w *world, _ *mishaps) destination {
	server, err := ably.Start(ably.Options{})
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	return destination{
		encode: asJSON,
		output: func(link string) string {
			return fmt.Sprintf("ably: {url: %q, key: %q, channel: '#{key}'}", w.network.link(link).serveHTTP(server), ably.Key)
		},
		read: func(t *testing.T) func(change) string {
			got := arrivals{}
			for _, m := range server.Messages() {
				got.addJSON(t, m.Channel, m.Text())
			}
			return got.check
		},
	}
}

func startHBase(w *world, m *mishaps) destination {
	cluster, err := hbase.Start(hbase.Options{Admit: func(user, method string) bool {
		l := w.network.link(user)
		if method == "Mutate" { // the clock's increment; rows go by Multi
			l.waitWhile(stalled)
		}
		return !l.refuses()
	}})
	require.NoError(w.t, err)
	w.t.Cleanup(cluster.Close)
	cluster.CreateTable("t", "cdc")
	sometimes := func(n int, faults ...hbase.Fault) hbase.Fault {
		for _, fault := range faults {
			if m.oneIn(n) {
				return fault
			}
		}
		return ""
	}
	cluster.SetFaults(hbase.Faults{
		Call:   func(int, string) hbase.Fault { return sometimes(200, hbase.LostAnswer) },
		Action: func(string) hbase.Fault { return sometimes(500, "RegionTooBusy", hbase.Late) },
	})
	return destination{
		encode: asDML,
		output: func(link string) string {
			return fmt.Sprintf("hbase: {zookeeper_quorum: [%q], user: %s}", cluster.ZooKeeper, link)
		},
		afterRound: func(round string) {
			cluster.LandLate()
			cluster.Split("t", round)
			cluster.MoveMeta()
		},
		read: func(*testing.T) func(change) string {
			rows := cluster.Rows("t")
			return func(last change) string { return checkRow(rows[last.key], last) }
		},
	}
}

// asDML gives each version a column of its own too, so that the row shows that it came.
func asDML(c change) []byte {
	operation := "U"
	if c.deletes {
		operation = "D"
	}
	schema := fmt.Sprintf(`{"type":"record","name":"r","fields":[{"name":"id","type":"string"},{"name":"version","type":"string"},{"name":"v%d","type":"string"}]}`, c.version)
	return fmt.Appendf(nil, `{"table":"t","schema":%q,"op_type":%q,"primary_keys":["id"],"change":{"id":%q,"version":"%d","v%[4]d":"came"}}`,
		schema, operation, c.key, c.version)
}

func checkRow(row map[string]string, last change) string {
	switch {
	case last.deletes && row != nil:
		return "the deleted row is back"
	case last.deletes:
		return ""
	case row["version"] != strconv.Itoa(last.version):
		return fmt.Sprintf("ends on version %q, not %d", row["version"], last.version)
	}
	for version := range last.version {
		if row[fmt.Sprint("v", version)] == "" {
			return fmt.Sprintf("version %d never came", version)
		}
	}
	return ""
}
