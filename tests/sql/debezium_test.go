//go:build integration

package sql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/debezium"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

// A note is stored out of line, so Debezium does not send it with an update that leaves it alone.
const sourceTables = `
CREATE TABLE orders (id int PRIMARY KEY, total numeric(12,2), placed timestamp(6), token uuid, photo bytea, note text);
ALTER TABLE orders ALTER note SET STORAGE EXTERNAL;
CREATE TABLE items (ord int, sku text, qty bigint, PRIMARY KEY (ord, sku));
CREATE TABLE rounds (n int PRIMARY KEY);
INSERT INTO orders (id, note) SELECT n, repeat('from the snapshot ', 200) FROM generate_series(0, 9) n;
INSERT INTO items VALUES (0, 'a', 0);
INSERT INTO rounds VALUES (0);`

func randomChanges(random *rand.Rand, round int) string {
	var script strings.Builder
	for range 150 {
		id, n, sku := random.IntN(30), random.IntN(1_000_000), []string{"a", "A", "a ", "é"}[random.IntN(4)]
		script.WriteString([]string{
			fmt.Sprintf(`INSERT INTO orders VALUES (%d, %d / 100.0, '2020-01-31 10:00:00.%06[2]d', md5('%[2]d')::uuid, sha256('%[2]d'), repeat(md5('%[2]d'), 100)) ON CONFLICT DO NOTHING;`, id, n),
			fmt.Sprintf(`UPDATE orders SET total = %d / 100.0 WHERE id = %d;`, n, id),
			fmt.Sprintf(`UPDATE orders SET photo = NULL, note = repeat('%d', 900) WHERE id = %d;`, n, id),
			fmt.Sprintf(`DELETE FROM orders WHERE id = %d;`, id),
			fmt.Sprintf(`INSERT INTO items VALUES (%d, '%s', %d) ON CONFLICT (ord, sku) DO UPDATE SET qty = excluded.qty;`, id%5, sku, n),
			fmt.Sprintf(`UPDATE items SET ord = %d WHERE ord = %d AND sku = '%s';`, 100+n, id%5, sku),
			fmt.Sprintf(`DELETE FROM items WHERE ord = %d AND sku = '%s';`, id%5, sku),
		}[random.IntN(7)])
	}
	return script.String() + fmt.Sprintf(`INSERT INTO rounds VALUES (%d);`, round)
}

// contents reads the tables so that both servers print them alike. It is nil while one is missing.
func contents(db sqltest.Database) []string {
	placed, photo := `to_char(placed, 'YYYY-MM-DD HH24:MI:SS.US')`, `upper(encode(photo, 'hex'))`
	if db.Driver == "mysql" {
		placed, photo = "placed", "hex(photo)"
	}
	rows, _ := db.Try(`SELECT id, total, ` + placed + `, token, ` + photo + `, md5(note) FROM public.orders; SELECT ord, sku, qty, added FROM public.items; SELECT n FROM public.rounds`)
	slices.Sort(rows)
	return rows
}

func TestIntegrationDebezium(t *testing.T) {
	t.Parallel()
	kafka, source := kafkatest.StartFake(t), sqltest.StartPostgres(t).NewDatabase(t)
	source.Run(sourceTables)
	debezium.Start(t, kafka.Cluster, debezium.Connector{Database: source, Prefix: "shop"})
	for _, table := range []string{"orders", "items", "rounds"} {
		kafka.WaitForRecords("shop.public."+table, 1)
	}

	copies := []sqltest.Database{sqltest.StartPostgres(t).NewDatabase(t), sqltest.StartMariaDB(t).NewDatabase(t)}
	processes := make([]*harness.Process, len(copies))
	start := func(i int) {
		processes[i] = harness.Start(t, harness.Command(t, world{t, copies[i]}.environment("KAFKA_BROKERS="+kafka.Address, "CONSUMER_GROUP="+copies[i].Driver),
			"run", "--set", "http.enabled=false", "--set", "input.kafka.session_timeout=6s", "--set", "input.kafka.batching.count=20",
			harness.Path("config/debezium_to_postgres.yaml")))
	}
	waitFor := func(what string, done func(sqltest.Database) bool) {
		for i, db := range copies {
			harness.Until(t, db.Driver+" "+what, func() bool {
				require.True(t, processes[i].Running())
				return done(db)
			})
		}
	}
	for i := range copies {
		start(i)
	}

	random := rand.New(rand.NewPCG(1, 1))
	for round, mishap := range []string{"kill", "restart", "new column", "kill"} {
		waitFor("has begun the last round", func(db sqltest.Database) bool {
			rows, _ := db.Try(fmt.Sprintf(`SELECT n FROM public.rounds WHERE n = %d`, round))
			return len(rows) > 0
		})
		if mishap == "new column" {
			source.Run(`ALTER TABLE items ADD added int; UPDATE items SET added = ord`)
		}
		source.Run(randomChanges(random, round+1))
		for i, db := range copies {
			switch mishap {
			case "kill":
				processes[i].Kill()
				start(i)
			case "restart":
				db.Restart()
			}
		}
	}
	want := contents(source)
	require.Greater(t, len(want), 30)
	waitFor("equals the source", func(db sqltest.Database) bool { return slices.Equal(want, contents(db)) })
}
