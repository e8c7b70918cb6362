package hbase

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/java/float"
)

func TestShapes(t *testing.T) {
	f := start(t, standin.Options{}, "create_missing_tables: false")
	ddl := func(table string) string { return fmt.Sprintf(`{"table":%q,"schema":%s}`, table, simple) }
	original := func(op, key string) string {
		return fmt.Sprintf(`{"table":"t","op_type":%q,"primary_keys":["k"],"rows_schema":%s,"rows_values":{"k":%q},"change_tracking_version":"1"}`, op, simple, key)
	}
	require.NoError(t, f.write(
		"\ufeff"+ddl("plain")+"\r\n", ddl("plain"),
		`{"schema":{"type":"RECORD","fields":[]},"fields":`+ddl("ns.wrapped")+`}`,
		`{"table":"inline","schema":{"type":"record","fields":[]},"op_type":null}`,
		`{"ddl":`+ddl("alone")+`,"dml":null}`,
		`{"dml":`+original("INSERT", "a")+`,"ddl":`+ddl("t")+`}`,
		`{"ddl":null,"dml":`+original("update", "b")+`}`,
		`{"ddl":null,"dml":null}`,
		`{"schema":{},"fields":`+dml("u", simple, `["k"]`, `{"v":"first","k":"c","v":"last"}`)+`}`,
	))
	require.NoError(t, f.write(`{"dml":`+original("DELETE", "a")+`}`, dml("D", simple, `["k"]`, `{"k":"none","v":1,"other":1}`)))
	assert.Equal(t, []string{"alone", "inline", "nekton_clock", "ns:wrapped", "plain", "t"}, f.Tables())
	assert.Equal(t, rows{"b": {"k": "b"}, "c": {"k": "c", "v": "last"}}, f.Rows("t"))
}

func TestTableNames(t *testing.T) {
	for name, want := range map[string][2]string{
		"GGTEST.TESTANOTHER": {"GGTEST:TESTANOTHER", "TESTANOTHER"},
		"GGTEST_EMPLOYEE":    {"GGTEST_EMPLOYEE", "GGTEST_EMPLOYEE"},
		"a.b.c":              {"a:b.c", "b"},
		"default.größe-1":    {"größe-1", "größe-1"},
	} {
		plain, compat := splitTableName(name, false), splitTableName(name, true)
		assert.Equal(t, want, [2]string{plain.String(), compat.String()})
		assert.NoError(t, plain.Validate())
	}
	for _, name := range []string{"", "a.", ".b", "a..b", "a.-b", "a-b.c", "a:b", "a b", "a/b", "a,b", "hbase.meta", "zookeeper", strings.Repeat("x", 256)} {
		assert.Error(t, splitTableName(name, false).Validate(), name)
	}
}

func TestCells(t *testing.T) {
	f := start(t, standin.Options{}, "")
	for _, test := range [][3]string{
		{"boolean", `true`, "ff"}, {"boolean", `false`, "00"},
		{"int", `-2`, "fffffffe"}, {`"int"`, `2.0e1`, "00000014"},
		{"long", `1234`, "00000000000004d2"}, {"long", `9007199254740993`, "0020000000000001"}, {"long", `-9223372036854775808`, "8000000000000000"},
		{"float", `1.5`, "3fc00000"}, {"float", `"NaN"`, "7fc00000"},
		{"double", `1.5`, "3ff8000000000000"}, {"double", `1`, "3ff0000000000000"}, {"double", `"NaN"`, "7ff8000000000000"}, {"double", `"-Infinity"`, "fff0000000000000"},
		{"string", `"Scott"`, "53636f7474"}, {"string", `"\u00e9\n"`, "c3a90a"}, {"string", `""`, ""},
		{"bytes", `"AQI="`, "0102"},
		{"long", `null`, ""}, {`"null"`, `null`, ""},
		{`{"type":"int","logicalType":"date"}`, `1`, "00000001"},
		{`[{"type":"bytes","logicalType":"decimal","precision":4},"null"]`, `"BNI="`, "04d2"},
	} {
		require.NoError(t, f.write(dml("I", avro("k=int", "v="+test[0]), `["k"]`, `{"k":1,"v":`+test[1]+`}`)), test)
		cell, ok := f.Rows("t")["1"]["v"]
		assert.True(t, ok, test)
		assert.Equal(t, test[2], hex.EncodeToString([]byte(cell)), test)
	}
}

func TestRowKeys(t *testing.T) {
	for _, test := range []struct{ schema, keys, change, plain, compat string }{
		{simple, `["k"]`, `{"k":"a:b\\"}`, `a:b\`, `a:b\`},
		{simple, `["v","k"]`, `{"k":"a:b","v":"c\\"}`, `a\:b:c\\`, `a:b:c\`},
		{simple, `["k","v"]`, `{"k":"","v":""}`, ":", ":"},
		{avro("a=int", "B=long", "c=boolean", "d=bytes"), `["d","c","a","B"]`, `{"a":-1,"B":1e3,"c":true,"d":"AP8="}`, "1000:-1:true:00ff", "1000:-1:true:00ff"},
		{avro("ｚ=int", "𝒂=int"), `["ｚ","𝒂"]`, `{"ｚ":1,"𝒂":2}`, "2:1", "2:1"}, // a surrogate sorts before U+FF5A
		{avro("a=double", "b=float"), `["a","b"]`, `{"a":2e23,"b":0.1}`, "2.0E23:0.1", "1.9999999999999998E23:0.1"},
	} {
		for fields, want := range map[string]string{"": test.plain, "compat: true": test.compat} {
			f := start(t, standin.Options{}, fields)
			f.CreateTable("t", "cdc")
			f.CreateTable("nekton_clock", clockFamily)
			require.NoError(t, f.write(dml("I", test.schema, test.keys, test.change)))
			assert.Equal(t, []string{want}, slices.Collect(maps.Keys(f.Rows("t"))))
		}
	}
}

func TestFloatsPrintAsInJava(t *testing.T) {
	for want, f := range map[string]float64{
		"100.0": 100, "0.001": 0.001, "1.0E-4": 1e-4, "9999999.0": 9999999, "1.0E7": 1e7, "1.23456789E7": 12345678.9,
		"-0.0": math.Copysign(0, -1), "-12.5": -12.5, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		assert.Equal(t, want, string(float.Append(nil, f, 64, false)))
		assert.Equal(t, want, string(float.Append(nil, f, 64, true)))
	}
}

func TestPrintedFloatsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		back, err := strconv.ParseFloat(string(float.Append(nil, f, 64, rapid.Bool().Draw(t, "java17"))), 64)
		require.NoError(t, err)
		require.Equal(t, f, back)
	})
}

func TestBadRecordsNameTheCauseAndWriteNothing(t *testing.T) {
	typed := func(kind, value string) string {
		return dml("I", avro("k=string", "v="+kind), `["k"]`, `{"k":"private","v":`+value+`}`)
	}
	f := start(t, standin.Options{}, "max_cell_bytes: 50000")
	for _, test := range [][2]string{
		{insert(`{"K":"private"}`), `primary key "k" is missing`},
		{insert(`{"k":null}`), `primary key "k" is null`},
		{insert(`{"k":""}`), `primary key "k" is empty`},
		{insert(`{"k":"` + strings.Repeat("x", wire.MaxRowBytes+1) + `"}`), `column "k": it takes the row key past HBase's limit of 32767 bytes`},
		{insert(`{"k":"private","w":1}`), `column #2: it is not in the schema`},
		{insert(`null`), `expected an object in "change"`},
		{dml("I", simple, `["K"]`, `{}`), `primary key #1 is not in the schema (columns: k, v)`},
		{dml("I", simple, `[]`, `{}`), `"primary_keys" is missing or empty`},
		{dml("I", simple, `"k"`, `{}`), `expected a list of column names`},
		{dml("T", simple, `["k"]`, `{"k":"private"}`), `"op_type" is none of`},
		{`{"table":"t","schema":` + simple + `,"change":{}}`, `expected a string in "op_type", found nothing`},
		{typed("long", `"private"`), `column "v": expected a number, found a string`},
		{typed("long", `1.5`), `column "v": the number is not an integer of 64 bits`},
		{typed("int", `2147483648`), `column "v": the number is not an integer of 32 bits`},
		{typed("float", `1e39`), `column "v": the number is too large`},
		{typed("boolean", `1`), `column "v": expected a boolean, found a number`},
		{typed("string", `{"a":"private"}`), `column "v": expected a string, found an object`},
		{typed("bytes", `"private"`), `column "v": the text is not base64`},
		{typed("string", `"`+strings.Repeat("x", 50000)+`"`), `column "v": its cell has 50035 bytes, and max_cell_bytes is 50000`},
		{typed(`{"type":"array","items":"int"}`, `[]`), `column "v": its type is none of`},
		{typed(`["null","int","string"]`, `1`), `column "v": its type is none of`},
		{dml("I", avro("k=int", "k=int"), `["k"]`, `{}`), `column "k": the schema has it twice`},
		{`{"table":"t"}`, `expected an Avro record as a string in "schema"`},
		{`{"table":"t","schema":"private"}`, `the schema: invalid JSON`},
		{`{"table":"t","schema":"{\"type\":\"long\"}"}`, `the schema is not an Avro record`},
		{`{"table":"a b","schema":` + simple + `}`, `table "a b": a table's name must be`},
		{`{"table":"nekton_clock","schema":` + simple + `}`, `it is the clock_table`},
		{`{"data":{"k":"private"}}`, `cdc_normalize converts change events`},
		{`{"ddl":{"table":"t","schema":` + simple + `},"dml":` + insert(`{}`) + `}`, `in "dml": primary key "k" is missing`},
		{`[]`, `expected an object, found an array`},
	} {
		err := f.write(test[0])
		require.ErrorContains(t, err, test[1])
		assert.NotContains(t, err.Error(), "private")
		assert.Equal(t, fault.KindBad, fault.KindOf(err), test[1])
	}
	assert.Empty(t, f.Tables())
}

func FuzzRecord(f *testing.F) {
	f.Add(insert(`{"k":"a","v":null}`))
	f.Add(`{"ddl":{"table":"a.b","schema":` + simple + `},"dml":` + dml("D", avro("a=float", "b=bytes"), `["b","a"]`, `{"a":1.5,"b":"AA=="}`) + `}`)
	conf := &config{family: "cdc", maxCellBytes: 1000, compat: true}
	known := newLayouts(conf)
	f.Fuzz(func(t *testing.T, payload string) {
		rowMerger := newRowMerger(conf, known)
		if rowMerger.add([]byte(payload)) != nil {
			require.Empty(t, rowMerger.tables)
		}
		for _, changes := range rowMerger.tables {
			require.NoError(t, changes.table.Validate())
			for _, mutation := range changes.mutations(2) {
				require.NotEmpty(t, mutation.Row)
			}
		}
	})
}
