//go:build integration

package sql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	_ "github.com/nekton/nekton/outputs/sql"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

// secret is a value that no error or log may show.
const secret = "hunter2"

// TestIntegration runs every case in a database of its own, on each server.
func TestIntegration(t *testing.T) {
	cases := []struct {
		name string
		run  func(world)
	}{
		{"changes match a model", changesMatchModel},
		{"refused changes", refusedChanges},
		{"unchanged values", unchangedValues},
		{"checked partial rows", checkedPartialRows},
		{"stop", stopsAtRefusal},
		{"key changes", keyChanges},
		{"other unique index", otherUniqueIndex},
		{"foreign keys", foreignKeys},
		{"keys", keys},
		{"no key", noKey},
		{"collation", collation},
		{"created types", createdTypes},
		{"existing types", existingTypes},
		{"names", names},
		{"evolution", evolution},
		{"racing creators", racingCreators},
		{"deadlocks", deadlocks},
		{"fatal", fatalFailures},
		{"check", check},
		{"manual", manual},
		{"Qlik", qlikTask},
		{"converted", converted},
		// These disturb the server.
		{"read-only and restart", outages},
		{"TLS", overTLS},
	}
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) { c.run(world{t, server.NewDatabase(t)}) })
			}
		})
	}
}

var servers = map[string]func(testing.TB) *sqltest.Server{"postgres": sqltest.StartPostgres, "mariadb": sqltest.StartMariaDB}

type world struct {
	t *testing.T
	sqltest.Database
}

// either picks by the server.
func (w world) either(postgres, mariadb string) string {
	if w.Driver == "postgres" {
		return postgres
	}
	return mariadb
}

func (w world) expect(query string, rows ...string) {
	w.t.Helper()
	assert.Equal(w.t, rows, w.Run(query))
}

type output struct {
	*plugintest.Component
	t *testing.T
}

func (w world) output(fields string) output { return w.outputTo(w.DSN(), fields) }

func (w world) outputTo(dsn, fields string) output {
	o := plugintest.Output(w.t, fmt.Sprintf("sql_upsert: {driver: %s, dsn: %q, %s}", w.Driver, dsn, fields))
	w.t.Cleanup(func() {
		assert.NotContains(w.t, o.Log.String(), secret)
		assert.NotContains(w.t, o.Log.String(), sqltest.Password)
	})
	return output{o, w.t}
}

func (o output) send(policy fault.Policy, batch ...*service.Message) []error {
	return o.Write(plugintest.FromKafka(o.t.Context(), policy, batch...)...)
}

func (o output) must(batch ...*service.Message) {
	o.t.Helper()
	require.Equal(o.t, make([]error, len(batch)), o.send(fault.Skip, batch...))
}

// refuses sends a record that must fail in this way, with all of these words.
func (o output) refuses(kind fault.Kind, msg *service.Message, words ...string) {
	o.t.Helper()
	assertFailure(o.t, o.send(fault.Skip, msg)[0], kind, words...)
}

func assertFailure(t *testing.T, err error, kind fault.Kind, words ...string) {
	t.Helper()
	if !assert.Error(t, err, "expected %q", words) {
		return
	}
	assert.Equal(t, kind, fault.KindOf(err), "%v", err)
	assert.NotContains(t, strings.ToLower(err.Error()), secret)
	for _, word := range words {
		assert.ErrorContains(t, err, word)
	}
}

var row = plugintest.Message

func deletion(key string) *service.Message { return plugintest.Tombstone(record.MetaKey, key) }
