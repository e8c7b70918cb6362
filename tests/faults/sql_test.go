//go:build integration

package faults

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/sqltest"
)

func startPostgres(w *world, _ *mishaps) destination {
	db := sqltest.StartPostgres(w.t).NewDatabase(w.t)
	db.Run(`CREATE TABLE t (id text PRIMARY KEY, version int)`)
	return destination{
		encode: func(c change) []byte {
			if c.deletes {
				return nil
			}
			return asJSON(c)
		},
		// The timeout also frees the rows that a frozen member has locked.
		output: func(link string) string {
			dsn := strings.Replace(db.DSN(), db.Address(), w.network.link(link).proxyTCP(db.Address()), 1)
			return fmt.Sprintf("sql_upsert: {driver: postgres, dsn: %q, table: t, timeout: 8s}", dsn+"?sslmode=disable")
		},
		read: func(*testing.T) func(change) string {
			table := map[string]string{}
			for _, row := range db.Run(`SELECT id, version FROM t`) {
				id, version, _ := strings.Cut(row, "|")
				table[id] = version
			}
			return func(last change) string {
				want := strconv.Itoa(last.version)
				if last.deletes {
					want = ""
				}
				if table[last.key] != want {
					return fmt.Sprintf("the table has version %q, not %q", table[last.key], want)
				}
				return ""
			}
		},
	}
}

// proxyTCP returns an address at which the link leads to a server.
func (l *link) proxyTCP(address string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(l.t, err)
	l.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			go relay(client, server, func() bool { return !l.refuses() })
			go relay(server, client, func() bool {
				l.waitWhile(stalled)
				return !l.mishaps.oneIn(100)
			})
		}
	}()
	return listener.Addr().String()
}

// relay closes both connections once one ends, or pass refuses what was read.
func relay(from, to net.Conn, pass func() bool) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for n, err := from.Read(buffer); err == nil && pass(); n, err = from.Read(buffer) {
		_, _ = to.Write(buffer[:n]) // its next read fails too
	}
}
