//go:build integration

package sql

import (
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

// account returns the DSN of a new user with these rights on the table t.
func (w world) account(name, rights string) string {
	name += "_" + w.Name
	w.Run(fmt.Sprintf(w.either(
		`CREATE USER %s PASSWORD 'p'; GRANT %s ON t TO %[1]s`,
		`CREATE USER %s@'127.0.0.1' IDENTIFIED BY 'p'; GRANT %s ON t TO %[1]s@'127.0.0.1'`), name, rights))
	return w.DSNAs(name, "p")
}

// exits runs the binary with a connection that must stop it.
func (w world) exits(dsn, fields, cause string) {
	w.t.Helper()
	p := harness.PipelineYAML(w.t, fmt.Sprintf("input: {generate: {mapping: root.id = 1}}\noutput: {sql_upsert: {driver: %s, dsn: %q, table: t, %s}}", w.Driver, dsn, fields))
	assert.Equal(w.t, 1, p.Wait())
	assert.Contains(w.t, p.Output(), cause)
	assert.NotContains(w.t, p.Output(), secret)
	assert.NotContains(w.t, p.Output(), sqltest.Password)
}

func fatalFailures(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, n int)`)
	fails := func(o output, words ...string) { o.refuses(fault.KindFatal, row(`{"id":1,"n":1}`), words...) }
	w.exits(w.DSNAs(sqltest.User, secret), "", "password")
	w.exits(w.DSN(), "password: "+secret, "password")
	w.exits(w.DSN()+"_absent", "", "_absent")
	w.exits(w.DSN(), "tls: {enabled: true}", "does not speak TLS")
	fails(w.outputTo(w.account("reader", "SELECT"), "table: t"), "denied")
	fails(w.output("table: absent"), `table "absent" does not exist`)
	fails(w.output("table: t, primary_keys: [n]"), `unique index on exactly "n"`)
	fails(w.output("table: t, primary_keys: [typo]"), `"typo" does not exist`)
	w.expect(`SELECT count(*) FROM t`, "0")
}

func outages(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY)`)
	dsn := w.account("writer", "SELECT, INSERT, UPDATE")
	outlasts := func(id, cause string, begin, end func()) {
		o := w.outputTo(dsn, "table: t")
		o.must(row(`{"id":0}`))
		begin()
		result := make(chan []error, 1)
		go func() { result <- o.send(fault.Skip, row(`{"id":`+id+`}`)) }()
		harness.Until(w.t, "the write is retried", func() bool { return strings.Contains(o.Log.String(), "Retrying") })
		assert.Contains(w.t, o.Log.String(), cause)
		end()
		assert.Equal(w.t, []error{nil}, <-result)
	}
	readOnly := func(value string) func() {
		return func() {
			w.Run(w.either(`SET default_transaction_read_only = off; ALTER SYSTEM SET default_transaction_read_only = `+value+`; SELECT pg_reload_conf()`, `SET GLOBAL read_only = `+value))
			harness.Until(w.t, "the setting applies", func() bool {
				return strings.EqualFold(w.Run(w.either(`SHOW default_transaction_read_only`, `SELECT IF(@@read_only, 'on', 'off')`))[0], value)
			})
		}
	}
	outlasts("1", "read-only", readOnly("on"), readOnly("off"))
	outlasts("2", "", w.Stop, func() { w.Start() })
	w.expect(`SELECT id FROM t ORDER BY id`, "0", "1", "2")
}

func overTLS(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY)`)
	identity := harness.NewIdentity(w.t)
	text, err := os.ReadFile(identity.File)
	require.NoError(w.t, err)
	file := w.WriteFile("server.pem", string(text))
	w.Restart(strings.Fields(fmt.Sprintf(w.either("--ssl=on --ssl_cert_file=%s --ssl_key_file=%[1]s", "--ssl-cert=%s --ssl-key=%[1]s"), file))...)

	w.outputTo(w.DSN()+w.either("?sslmode=disable", "?tls=false"), "table: t, tls: {enabled: true, root_cas_file: "+identity.File+"}").must(row(`{"id":1}`))
	store, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{identity.Certificate.Leaf}, "changeit")
	require.NoError(w.t, err)
	w.outputTo(w.DSN(), "table: t, tls: {enabled: true}, trust_store: {password: changeit, path: "+w.WriteFile("trust.p12", string(store))+"}").must(row(`{"id":2}`))
	w.expect(`SELECT id FROM t ORDER BY id`, "1", "2")
	w.exits(w.DSN(), "tls: {enabled: true, root_cas_file: "+harness.NewIdentity(w.t).File+"}", "tls.root_cas_file")
}
