//go:build integration

package sql

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func createdTypes(w world) {
	columns := []struct{ declared, value, postgres, mariadb string }{
		{`"int64"`, `9223372036854775807`, "bigint 9223372036854775807", "bigint(20) 9223372036854775807"},
		{`"boolean"`, `true`, "boolean t", "tinyint(1) 1"},
		{`"decimal","precision":30,"scale":4`, `12345678901234567890.1230`, "numeric(30,4) 12345678901234567890.1230", "decimal(30,4) 12345678901234567890.1230"},
		{`"float64"`, `0.1`, "double precision 0.1", "double 0.1"},
		{`"string"`, `"it's \\ 😀"`, `text it's \ 😀`, `longtext it's \ 😀`},
		{`"bytes"`, `"AP9h"`, `bytea \x00ff61`, "longblob \x00\xffa"},
		{`"bytes"`, `""`, `bytea \x`, "longblob "},
		{`"uuid"`, `"123E4567-e89b-12d3-a456-426614174000"`, "uuid 123e4567-e89b-12d3-a456-426614174000", "char(36) 123E4567-e89b-12d3-a456-426614174000"},
		{`"date"`, `"0001-01-31"`, "date 0001-01-31", "date 0001-01-31"},
		{`"time_micros"`, `"10:00:00.123456"`, "time(6) without time zone 10:00:00.123456", "time(6) 10:00:00.123456"},
		{`"timestamp_micros"`, `"2020-01-31T10:00:00.123456Z"`, "timestamp(6) with time zone 2020-01-31 10:00:00.123456+00", "datetime(6) 2020-01-31 10:00:00.123456"},
		{`"timestamp_micros","name":"io.debezium.time.MicroTimestamp"`, `"2020-01-31T10:00:00Z"`, "timestamp(6) without time zone 2020-01-31 10:00:00", "datetime(6) 2020-01-31 10:00:00.000000"},
		{`"string","name":"io.debezium.data.Json"`, `"[1, 2]"`, "jsonb [1, 2]", "longtext [1, 2]"},
		{`"map","items":{"type":"int32"}`, `{"a": 1}`, `jsonb {"a": 1}`, `longtext {"a": 1}`},
		{`"int32"`, `"masked"`, "text masked", "longtext masked"},
		{`"int32"`, `null`, "integer NULL", "int(11) NULL"},
	}
	var fields, members, want []string
	for i, c := range columns {
		fields = append(fields, fmt.Sprintf(`{"field":"c%d","type":%s}`, i, c.declared))
		members = append(members, fmt.Sprintf(`"c%d":%s`, i, c.value))
		want = append(want, w.either(c.postgres, c.mariadb))
	}
	w.output("table: t, primary_keys: [c0], create_tables: true").
		must(row("{"+strings.Join(members, ",")+"}", record.MetaSchema, `{"type":"record","fields":[`+strings.Join(fields, ",")+`]}`))
	got := w.Run(w.either(
		`SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum`,
		`SELECT column_type FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY ordinal_position`))
	for i, value := range strings.Split(w.Run(`SELECT * FROM t`)[0], "|") {
		got[i] += " " + value
	}
	assert.Equal(w.t, want, got)
}

func existingTypes(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, small smallint, amount decimal(5,2), code char(3), day date, twice int GENERATED ALWAYS AS (id * 2) STORED, ` +
		w.either(`at timestamp, instant timestamptz, mood inet, words tsvector, list text[], blobs bytea[])`, `at datetime, instant timestamp NULL, mood enum('a'))`))
	o := w.output("table: t, time_zone: Europe/Berlin")
	o.must(row(`{"id":"1","small":true,"amount":"8.5e1","code":123,"day":"2020-01-31 23:00:00","twice":0,"at":"2020-01-31T10:00:00-02:00","instant":"2020-01-31T10:00:00+02:00"}`))
	w.expect(`SELECT id, small, amount, code, day, twice, at, instant FROM t`, "1|1|85.00|123|2020-01-31|2|2020-01-31 13:00:00|2020-01-31 08:00:00"+w.either("+00", ""))

	refused := [][2]string{
		{"small", "40000"}, {"small", "1.5"}, {"amount", "1.234"}, {"amount", "1000"}, {"amount", `"` + secret + `"`}, {"code", `"abcd"`},
		{"day", `"01/02/03"`}, {"day", `"2020-02-30"`}, {"at", "1580464800"}, {"mood", `"` + secret + `"`},
	}
	infinite := row(`{"id":1,"day":`+string(schema.Date.AppendEpoch(nil, -2147472691))+`,"instant":"+294247-01-10T04:00:25.2Z"}`, record.MetaSchema,
		`{"type":"record","fields":[{"field":"day","type":"date"},{"field":"instant","type":"timestamp_micros"}]}`)
	if w.Driver != "postgres" {
		o.refuses(fault.KindBad, infinite, "infinite")
	} else {
		o.must(infinite)
		w.expect(`SELECT day, instant FROM t`, "-infinity|infinity")
		refused = append(refused, [2]string{"code", `"\u0000"`}, [2]string{"words", `"'` + secret + `"`})
		o.must(row(`{"id":1,"list":["a\"b",null,"NULL","c\\,"],"blobs":["AP8="],"day":"-0043-03-15","at":"+12000-01-01T00:00:00Z","instant":"infinity"}`))
		w.expect(`SELECT list, blobs[1], day, at, instant FROM t`, `{"a\"b",NULL,"NULL","c\\,"}|\x00ff|0044-03-15 BC|12000-01-01 01:00:00|infinity`)
	}
	for _, c := range refused {
		o.refuses(fault.KindBad, row(`{"id":2,"`+c[0]+`":`+c[1]+`}`), `table "t"`, c[0])
	}
	w.expect(`SELECT id FROM t`, "1")
}

func names(w world) {
	const hostile = "a\"`'); DROP TABLE x; -- ? $1 %s \\"
	w.Run(`CREATE TABLE x (id int PRIMARY KEY, name text)`)
	o := w.output(`table: '${! @to }', primary_keys: [id], create_tables: true, add_columns: true`)
	o.must(row(`{"id":1,`+strconv.Quote(hostile)+`:"v"}`, "to", hostile), row(`{"id":1,`+strconv.Quote(hostile+"2")+`:"w"}`, "to", hostile))
	quoted := `"` + strings.ReplaceAll(hostile, `"`, `""`)
	w.expect(`SELECT `+quoted+`2" FROM `+quoted+`"`, "w")

	long := strings.Repeat("n", 65)
	o.refuses(fault.KindBad, row(`{"id":1,"`+long+`":1}`, "to", "x"), "allows 6")
	o.refuses(fault.KindBad, row(`{"id":1}`, "to", long), "allows 6")
	o.refuses(fault.KindBad, row(`{"id":1}`, "to", "a.b.c"), "schema.table")
	o.refuses(fault.KindBad, row(`{"id":1,"name":"a","NAME":"b"}`, "to", "x"), "letter case")
	o.refuses(fault.KindBad, row(`{"id":1,"":"a"}`, "to", "x"), "empty")

	w.output("table: X, primary_keys: [ID]").must(row(`{"ID":1,"Name":"a"}`))
	w.expect(`SELECT * FROM x`, "1|a")
}

func evolution(w world) {
	w.Run(`CREATE TABLE t (id int PRIMARY KEY, s varchar(2))`)
	fixed := w.output("table: t")
	fixed.must(row(`{"id":1}`))
	fixed.refuses(fault.KindBad, row(`{"id":1,"extra":"x"}`), `column #2 does not exist`)
	w.Run(`ALTER TABLE t ADD COLUMN extra text; ` + w.either(`ALTER TABLE t ALTER s TYPE varchar(9)`, `ALTER TABLE t MODIFY s varchar(9)`))
	fixed.must(row(`{"id":1,"extra":"x","s":"longer"}`))
	w.Run(`ALTER TABLE t DROP COLUMN extra`)
	fixed.refuses(fault.KindBad, row(`{"id":1,"extra":"x"}`), `column #2 does not exist`)

	growing := w.output("table: t, primary_keys: [id], add_columns: true, create_tables: true")
	growing.must(row(`{"id":2,"s":"a","later":null}`), row(`{"id":2,"later":true}`), row(`{"id":2,"s":"b"}`))
	w.expect(`SELECT * FROM t ORDER BY id`, "1|longer|NULL", "2|b|"+w.either("t", "1"))
	w.Run(`DROP TABLE t`)
	growing.must(row(`{"id":3}`))
	w.expect(`SELECT * FROM t`, "3")
}

func racingCreators(w world) {
	const processes, tables = 4, 3
	var all sync.WaitGroup
	for p := range processes {
		o := w.output(`table: '${! @to }', primary_keys: [id], add_columns: true, create_tables: true`)
		all.Go(func() {
			for n := range tables {
				to := fmt.Sprintf("%s_%d.t", w.Name, n)
				assert.Equal(w.t, []error{nil, nil}, o.send(fault.Stop, row(fmt.Sprintf(`{"id":%d,"c%[1]d":"x"}`, p), "to", to), row(fmt.Sprintf(`{"id":%d,"shared":"y"}`, p), "to", to)))
			}
		})
	}
	all.Wait()
	for n := range tables {
		w.expect(fmt.Sprintf(`SELECT count(c0), count(c1), count(c2), count(c3), count(shared) FROM %s_%d.t`, w.Name, n), "1|1|1|1|4")
	}
}
