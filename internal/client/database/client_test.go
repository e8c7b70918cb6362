package database

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// New does not connect, so none of these is contacted.
func TestAMalformedDSNIsRefusedWithoutItsPassword(t *testing.T) {
	for dsn, driver := range map[string]Driver{
		"postgres://me:p@hunter2/w@127.0.0.1/db":   Postgres,
		"postgres://me:p@hunter2?w@127.0.0.1/db=x": Postgres,
		"postgres://me:12/hunter2@127.0.0.1/db":    Postgres,
		"postgres://me:hunter2%zz@127.0.0.1/db":    Postgres,
		"me:hunter2@tcp(127.0.0.1)/db":             Postgres,
		"postgres://me:hunter2@127.0.0.1:1/db":     MySQL,
		"mysql://me:hunter2@tcp(127.0.0.1)/db":     MySQL,
		"me:hunter2@127.0.0.1:1/db":                MySQL,
	} {
		if _, err := New(Config{Driver: driver, DSN: dsn}); assert.ErrorContains(t, err, "expected", dsn) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	for dsn, driver := range map[string]Driver{
		"postgres://me:p%40ss%2Fw@127.0.0.1/db?user=me@server": Postgres,
		"host=127.0.0.1 password='p@ss/w' dbname=a@b":          Postgres,
		"me:p@ss/w@tcp(127.0.0.1)/db":                          MySQL,
	} {
		_, err := New(Config{Driver: driver, DSN: dsn})
		assert.NoError(t, err, dsn)
	}
}
