//go:build integration

package sql

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// step is a delete, or an upsert of the columns that are not "".
type step struct {
	id      int
	deletes bool
	values  [2]string
}

var steps = rapid.Custom(func(t *rapid.T) step {
	value := rapid.SampledFrom([]string{"", "null", "1", "2", "3"})
	return step{rapid.IntRange(0, 3).Draw(t, "id"), rapid.IntRange(0, 3).Draw(t, "op") == 0, [2]string{value.Draw(t, "a"), value.Draw(t, "b")}}
})

func (s step) message(run int) *service.Message {
	text := fmt.Sprintf(`{"run":%d,"id":%d`, run, s.id)
	if s.deletes {
		return deletion(text + "}")
	}
	for i, value := range s.values {
		if value != "" {
			text += fmt.Sprintf(`,"%c":%s`, 'a'+i, value)
		}
	}
	return row(text + "}")
}

// However changes are cut into batches and replayed, the table is as if each had been applied alone.
func changesMatchModel(w world) {
	w.Run(`CREATE TABLE t (run int, id int, a int, b int DEFAULT 9, PRIMARY KEY (run, id))`)
	o, run := w.output("table: t"), 0
	var want []string
	rapid.Check(w.t, func(t *rapid.T) {
		run++
		all := rapid.SliceOfN(steps, 1, 25).Draw(t, "steps")
		model := map[int][2]string{}
		for _, s := range all {
			values, exists := model[s.id]
			if !exists {
				values = [2]string{"null", "9"}
			}
			for i, value := range s.values {
				if value != "" {
					values[i] = value
				}
			}
			if model[s.id] = values; s.deletes {
				delete(model, s.id)
			}
		}
		for _, id := range slices.Sorted(maps.Keys(model)) {
			want = append(want, strings.ToUpper(fmt.Sprintf("%d|%d|%s|%s", run, id, model[id][0], model[id][1])))
		}
		replayed := slices.Concat(all, all[rapid.IntRange(0, len(all)).Draw(t, "replay from"):])
		for chunk := range slices.Chunk(replayed, rapid.IntRange(3, 25).Draw(t, "batch")) {
			var batch service.MessageBatch
			for _, s := range chunk {
				batch = append(batch, s.message(run))
			}
			require.Equal(t, make([]error, len(batch)), o.send(fault.Stop, batch...))
		}
	})
	w.expect(`SELECT * FROM t ORDER BY run, id`, want...) // once, since starting a client is slow
}

const strict = `CREATE TABLE t (id int PRIMARY KEY, name varchar(5) NOT NULL, qty int, CONSTRAINT positive CHECK (qty > 0))`

func refusedChanges(w world) {
	w.Run(strict)
	o := w.output("table: t")
	failures := o.send(fault.Skip,
		row(`{"id":1,"name":"a","qty":1}`), row(`{"id":1,"qty":2}`), row(`{"id":1,"qty":-7654321}`),
		row(`{"id":2,"name":null}`), row(`{"id":3,"name":"`+secret+`"}`), row(`{"id":4,"qty":1}`), row(`{"id":5,"name":"e"}`))
	assert.Equal(w.t, []error{nil, nil, nil}, []error{failures[0], failures[1], failures[6]})
	assertFailure(w.t, failures[2], fault.KindBad, `table "t"`, "positive", w.either("qty", ""))
	assert.NotContains(w.t, failures[2].Error(), "7654321")
	for _, failure := range failures[3:6] {
		assertFailure(w.t, failure, fault.KindBad, `table "t"`, "name")
	}
	w.expect(`SELECT * FROM t ORDER BY id`, "1|a|2", "5|e|NULL")

	o.must(row(`{"id":1,"qty":3}`), row(`{"id":5,"qty":4}`), row(`{"id":5}`)) // without the column that a new row needs
	w.expect(`SELECT * FROM t ORDER BY id`, "1|a|3", "5|e|4")
}

// A check would refuse the partial row as a new one.
func checkedPartialRows(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, mail text, n int, CHECK (mail IS NOT NULL)); INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0)`)
	w.output("table: t").must(row(`{"id":1,"n":1}`), row(`{"id":2,"n":2}`))
	w.expect(`SELECT * FROM t ORDER BY id`, "1|a|1", "2|b|2")
}

func unchangedValues(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, note text NOT NULL, n int)`)
	const unchanged = `{"id":1,"note":"__debezium_unavailable_value","n":2}`
	o := w.output("table: t")
	o.must(row(`{"id":1,"note":"long","n":1}`))
	o.must(row(unchanged))
	w.expect(`SELECT * FROM t`, "1|long|2")
	w.output(`table: t, unavailable_value: ""`).must(row(unchanged))
	w.expect(`SELECT note FROM t`, "__debezium_unavailable_value")
}

func stopsAtRefusal(w world) {
	w.Run(strict)
	failures := w.output("table: t").send(fault.Stop, row(`{"id":1,"name":"a"}`), row(`{"id":2,"name":"b","qty":0}`), row(`{"id":3,"name":"c"}`), deletion("1"))
	assert.NoError(w.t, failures[0])
	assertFailure(w.t, failures[1], fault.KindBad)
	assertFailure(w.t, failures[2], fault.KindTransient)
	assertFailure(w.t, failures[3], fault.KindTransient)
	w.expect(`SELECT id FROM t`, "1")
}

func keyChanges(w world) {
	w.Run(strict + `; CREATE UNIQUE INDEX one_name ON t (name); INSERT INTO t VALUES (1, 'a', 1)`)
	o := w.output("table: t")
	change := func(newRow string) []error {
		delivery := record.NewDelivery(w.t.Context(), "source", 0, fault.Skip)
		delivery.Partitions = 3
		old := plugintest.Tombstone(record.MetaKey, "something else", record.MetaDeletedKey, `{"id":1}`)
		return o.Write(plugintest.Attach(delivery, old, 0), plugintest.Attach(delivery, row(newRow), 0), plugintest.Attach(delivery, row(`{"id":9,"name":"z"}`), 1))
	}
	for _, refused := range []string{`{"id":2,"name":"a","qty":0}`, `{"id":2,"name":"a","qty":"x"}`} { // by the server, and before it
		failures := change(refused)
		assertFailure(w.t, failures[0], fault.KindBad)
		assertFailure(w.t, failures[1], fault.KindBad)
		w.expect(`SELECT id FROM t ORDER BY id`, "1", "9")
	}
	assert.Equal(w.t, make([]error, 3), change(`{"id":2,"name":"a"}`))
	w.expect(`SELECT * FROM t ORDER BY id`, "2|a|NULL", "9|z|NULL")
	assert.Contains(w.t, o.Log.String(), "several partitions")
	assert.Contains(w.t, o.Log.String(), "leaves columns out")

	// A step may have renamed the Kafka key's fields since the unwrap.
	w.output("table: t, merge_kafka_key: true").must(plugintest.Tombstone(record.MetaKey, `{"id":2}`, record.MetaDeletedKey, `{"old_name":2}`))
	w.expect(`SELECT id FROM t`, "9")
}

// MySQL's upsert would overwrite the row that has the same value in any unique index.
func otherUniqueIndex(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, mail varchar(20) UNIQUE, n int)`)
	o := w.output("table: t")
	o.must(row(`{"id":1,"mail":"`+secret+`","n":1}`), row(`{"id":2,"mail":"b","n":2}`))
	failures := o.send(fault.Skip, row(`{"id":3,"mail":"`+secret+`","n":3}`), row(`{"id":2,"mail":"b","n":4}`))
	assertFailure(w.t, failures[0], fault.KindBad, `table "t"`, `column "mail"`)
	w.expect(`SELECT id, n FROM t ORDER BY id`, "1|1", "2|4")

	o.must(row(`{"id":1,"mail":"spare"}`), row(`{"id":2,"mail":"`+secret+`"}`), row(`{"id":1,"mail":"b"}`)) // a swap, which folding alone breaks
	w.expect(`SELECT id, mail FROM t ORDER BY id`, "1|b", "2|"+secret)
}

func foreignKeys(w world) {
	w.Run(`CREATE TABLE parent (id int PRIMARY KEY);
		CREATE TABLE child (id int PRIMARY KEY, parent int, note text, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)`)
	o := w.output(`table: '${! @to }'`)
	o.must(row(`{"id":0}`, "to", "child"), row(`{"id":1}`, "to", "parent"), row(`{"id":0,"parent":1,"note":"kept"}`, "to", "child"))
	o.must(row(`{"id":2}`, "to", "parent"), row(`{"id":0,"parent":2}`, "to", "child"), plugintest.Tombstone("to", "parent", record.MetaKey, "1"))
	w.expect(`SELECT * FROM child`, "0|2|kept")
	o.refuses(fault.KindBad, row(`{"id":5,"parent":7}`, "to", "child"), `table "child"`, "parent")
	o.refuses(fault.KindBad, row(`{"id":5}`), "the record lacks")
}

func keys(w world) {
	w.Run(`CREATE TABLE t (id bigint PRIMARY KEY, n int); CREATE TABLE texts (id varchar(9) PRIMARY KEY); CREATE TABLE d (id decimal(30,2) PRIMARY KEY, n int)`)
	o := w.output("table: t")
	o.must(row(`{"id":9007199254740992}`), row(`{"id":9007199254740993}`), row(`{"id":1,"n":1}`), row(`{"id":"01","n":2}`), row(`{"id":1.0,"n":3}`))
	o.must(deletion(`9007199254740993`), deletion(`{"ID":"7","other":1}`))
	w.expect(`SELECT * FROM t ORDER BY id`, "1|3", "9007199254740992|NULL")
	o.refuses(fault.KindBad, row(`{"n":1}`), `key column "id" is missing`)
	o.refuses(fault.KindBad, row(`{"id":null}`), `key column "id" is null`)
	o.refuses(fault.KindBad, plugintest.Tombstone(), "no Kafka key")
	o.refuses(fault.KindBad, deletion("\x00\x00\x00\x00\x01"), "schema_decode")

	w.output("table: texts").must(row(`{"id":"a"}`), row(`{"id":"b"}`), row(`{"id":"null"}`), row(`{"id":"c"}`), deletion(`a`), deletion(`"b"`), deletion(`null`))
	w.expect(`SELECT * FROM texts`, "c")
	decimals := w.output("table: d")
	decimals.must(row(`{"id":12345678901234567890.1,"n":1}`), row(`{"id":12345678901234567890.10,"n":2}`), row(`{"id":12345678901234567890.2}`))
	decimals.must(deletion(`12345678901234567890.2`))
	w.expect(`SELECT * FROM d`, "12345678901234567890.10|2")

	w.output("table: merged, merge_kafka_key: true, create_tables: true").must(row(`{"n":1,"a":0}`, record.MetaKey, `{"a":1,"b":"x"}`), row(`{"n":2}`, record.MetaKey, `{"a":1,"b":"x"}`))
	w.expect(`SELECT a = 1 AND n = 2 FROM merged WHERE b = 'x'`, w.either("t", "1"))

	source := w.output(`table: '${! @nekton_table }', source_primary_keys: true, create_tables: true`)
	keyed := func(payload string) *service.Message {
		msg, meta := row(payload, record.MetaTable, w.Name+"_source.ORDERS"), record.PrimaryKeysMeta([]string{"ID"})
		msg.MetaSetMut(meta.Name, meta.Value)
		return msg
	}
	source.must(plugintest.Tombstone(record.MetaTable, "absent", record.MetaKey, `{"ID":1}`), keyed(`{"ID":1,"S":"a"}`), keyed(`{"ID":1,"S":"b"}`))
	w.expect(`SELECT "ID", "S" FROM `+w.Name+`_source."ORDERS"`, "1|b")
	source.refuses(fault.KindBad, row(`{"id":1}`, record.MetaTable, "t"), record.MetaPrimaryKeys)
}

func noKey(w world) {
	w.Run(`CREATE TABLE plain (n int); CREATE TABLE numbered (id serial PRIMARY KEY, n int)`)
	for _, table := range []string{"plain", "numbered"} {
		o := w.output("table: " + table)
		o.must(row(`{"n":1}`), row(`{"n":1}`))
		w.expect(`SELECT n FROM `+table, "1", "1")
		assert.Equal(w.t, 1, strings.Count(o.Log.String(), "stored twice"))
	}
	w.output("table: plain").refuses(fault.KindBad, deletion("1"), "without a key")
}

func collation(w world) {
	w.Run(w.either(`CREATE TABLE t (id char(3) PRIMARY KEY)`, `CREATE TABLE t (id varchar(3) COLLATE utf8mb4_general_ci PRIMARY KEY)`))
	same := w.either("e ", "É")
	w.output("table: t").must(deletion(`"e"`), row(`{"id":"`+same+`"}`))
	w.expect(`SELECT count(*) FROM t`, "1")

	w.output("table: made, primary_keys: [id], create_tables: true").must(row(`{"id":"e"}`), row(`{"id":"E"}`), row(`{"id":"e "}`))
	w.expect(`SELECT count(*) FROM made`, "3")
}

func deadlocks(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, n int)` + w.either(`; ALTER DATABASE `+w.Name+` SET deadlock_timeout = '20ms'`, ""))
	var partitions sync.WaitGroup
	for partition := range 2 {
		o := w.output("table: t")
		partitions.Go(func() {
			for round := range 10 {
				batch := make(service.MessageBatch, 2000)
				for id := range batch {
					batch[id] = row(`{"id":` + strconv.Itoa(id) + `,"n":` + strconv.Itoa(round) + `}`)
				}
				if partition == 1 {
					slices.Reverse(batch)
				}
				assert.Equal(w.t, make([]error, len(batch)), o.send(fault.Stop, batch...))
			}
		})
	}
	partitions.Wait()
	w.expect(`SELECT count(*) FROM t WHERE n = 9`, "2000")
}
