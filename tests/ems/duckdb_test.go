//go:build integration

package ems

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
)

// typeTable has a field's declared type and JSON value, the output's options,
// and what DuckDB must find: the column's types in Parquet, and its value.
var typeTable = []struct{ declared, value, options, want string }{
	{`"boolean"`, `true`, "", "BOOLEAN | true"},
	{`"int8"`, `-128`, "", "INT32 | -128"},
	{`"int16"`, `32767`, "", "INT32 | 32767"},
	{`"int32"`, `-2147483648`, "", "INT32 | -2147483648"},
	{`"int64"`, `9223372036854775807`, "", "INT64 | 9223372036854775807"},
	{`"float32"`, `0.1`, "", "FLOAT | 0.1"},
	{`"float64"`, `3`, "", "DOUBLE | 3.0"},
	{`"float64"`, `"-Infinity"`, "", "DOUBLE | -inf"},
	{`"string"`, `"Gr\u00f6ße"`, "", "BYTE_ARRAY UTF8 StringType() | Größe"},
	{`"string"`, `""`, "", "BYTE_ARRAY UTF8 StringType() | "},
	{`"uuid"`, `"7c9e6679-7425-40de-944b-e07fc1f90ae7"`, "", "BYTE_ARRAY UTF8 StringType() | 7c9e6679-7425-40de-944b-e07fc1f90ae7"},
	{`"enum","symbols":["RED"]`, `"RED"`, "", "BYTE_ARRAY UTF8 StringType() | RED"},
	{`"bytes"`, `"AP8="`, "", `BYTE_ARRAY | \x00\xFF`},
	{`"fixed","size":2`, `"AP8="`, "", `BYTE_ARRAY | \x00\xFF`},
	{`"date"`, `"1969-12-31"`, "", "INT32 DATE DateType() | 1969-12-31"},
	{`"time_millis"`, `"23:59:59.999"`, "", "INT32 TIME_MILLIS UTC | 23:59:59.999+00"},
	{`"timestamp_millis"`, `"2020-01-31T10:00:00.123Z"`, "", "INT64 TIMESTAMP_MILLIS UTC | 2020-01-31 10:00:00.123+00"},
	{`"time_micros"`, `"10:00:00.123999"`, "", "INT32 TIME_MILLIS UTC | 10:00:00.123+00"},
	{`"timestamp_micros"`, `"1969-12-31T23:59:59.999999Z"`, "", "INT64 TIMESTAMP_MILLIS UTC | 1969-12-31 23:59:59.999+00"},
	{`"time_micros"`, `"10:00:00.123456"`, "timestamp_precision: micros", "INT64 TIME_MICROS UTC | 10:00:00.123456+00"},
	{`"timestamp_micros"`, `"2020-01-31T10:00:00.123456Z"`, "timestamp_precision: micros", "INT64 TIMESTAMP_MICROS UTC | 2020-01-31 10:00:00.123456+00"},
	{`"timestamp_nanos"`, `"2020-01-31T10:00:00.123456789Z"`, "timestamp_precision: micros", "INT64 TIMESTAMP_MICROS UTC | 2020-01-31 10:00:00.123456+00"},
	{`"time_micros"`, `"10:00:00.123456"`, "compat: true", "INT64 | 36000123456"},
	{`"timestamp_micros"`, `"2020-01-31T10:00:00.123456Z"`, "compat: true", "INT64 | 1580464800123456"},
	{`"decimal","precision":38,"scale":4`, `-1234567890123456789012345678901234.5`, "", "BYTE_ARRAY DECIMAL 38 4 | -1234567890123456789012345678901234.5000"},
	{`"decimal","precision":5,"scale":2`, `1.28`, "", "BYTE_ARRAY DECIMAL 5 2 | 1.28"},
	{`"decimal","scale":2`, `-12.5`, "", "BYTE_ARRAY DECIMAL 64 2 | -12.5"},
	{`"decimal","scale":2`, `12.25`, "decimals_to_double: true", "DOUBLE | 12.25"},
	{`"date","optional":true`, `null`, "", "INT32 DATE DateType() | null"},
	{`"any"`, `-9007199254740993`, "", "INT64 | -9007199254740993"},
	{`"any"`, `2.5e-1`, "", "DOUBLE | 0.25"},
}

// columnTypes lists each leaf's physical type and annotations.
const columnTypes = `SELECT name, concat_ws(' ', type, converted_type, precision, scale, CASE
		WHEN logical_type LIKE '%isAdjustedToUTC=1%' THEN 'UTC' WHEN logical_type NOT LIKE 'Decimal%' THEN logical_type END) AS types
	FROM parquet_schema(FILE) WHERE type IS NOT NULL`

// questions are queries for DuckDB, to be asked in one JVM.
type questions struct {
	t             *testing.T
	queries, want []string
}

// ask uploads one file, which the query knows as FILE.
func (q *questions) ask(query, want string, processors []string, options string, batch ...*service.Message) {
	o := deliver(q.t, processors, options, batch...)
	require.NoError(q.t, errors.Join(o.failures...))
	require.Len(q.t, o.uploads, 1)
	path := harness.WriteFile(q.t, "upload.parquet", string(o.uploads[0].File))
	q.queries, q.want = append(q.queries, strings.ReplaceAll(query, "FILE", "'"+path+"'")), append(q.want, want)
}

func declaring(fields, payload string) *service.Message {
	return plugintest.Message(payload, record.MetaSchema, `{"type":"record","fields":[`+fields+`]}`)
}

func TestIntegrationDuckDBReadsTheFiles(t *testing.T) {
	q := &questions{t: t}
	for _, row := range typeTable {
		q.ask(`SELECT types, v::VARCHAR FROM (`+columnTypes+`), read_parquet(FILE)`, row.want,
			nil, bare+", "+row.options, declaring(`{"field":"v","type":`+row.declared+`}`, `{"v":`+row.value+`}`))
	}

	qlik := []string{
		"qlik_extract_new_record_state: {}",
		"qlik_timestamp_converter: {fields: [at], target_type: Timestamp}",
		"qlik_timestamp_converter: {fields: [due], target_type: Date}",
		"flatten: {}",
	}
	const event = `{"data":{"id":1,"at":"2020-01-31 10:00:00.123456","due":"2020-02-29"},"headers":{"operation":"INSERT"}}`
	q.ask(columnTypes, `id | INT64
at | INT64 TIMESTAMP_MILLIS UTC
due | INT32 DATE DateType()
kafkaPartition | INT32
kafkaOffset | INT64
kafkaTimestamp | INT64
kafkaPartitionOffset | BYTE_ARRAY UTF8 StringType()
__celonis_order | INT64`, qlik, "primary_keys: [id]", plugintest.Message(event))
	q.ask(`SELECT COLUMNS(*)::VARCHAR FROM read_parquet(FILE)`, "1 | 2020-01-31 10:00:00.123+00 | 2020-02-29 | 0 | 0 | 1700000000000 | 0_0 | 0",
		qlik, "primary_keys: [id]", plugintest.Message(event))

	const nested = `{"field":"m","type":"map","items":{"type":"int32","optional":true}},
		{"field":"l","type":"array","optional":true,"items":{"type":"record","fields":[{"field":"tags","type":"array","items":{"type":"string"}}]}}`
	rows := []string{`{"m":{"k":1,"j":null},"l":[{"tags":["a","b"]},{"tags":[]}],"free":{"x":[[1],null,[]]}}`, `{"m":{},"l":null,"free":{"x":null}}`, `{"m":{"z":2},"l":[],"free":null}`}
	q.ask(`SELECT to_json(r)::VARCHAR FROM read_parquet(FILE) r`, strings.Join(rows, "\n"),
		nil, bare, declaring(nested, rows[0]), declaring(nested, rows[1]), declaring(nested, rows[2]))

	// Many pages and row groups, with nulls, read through the statistics.
	var many service.MessageBatch
	for i := range 30_000 {
		many = append(many, plugintest.Message(fmt.Sprintf(`{"i":%d,"s":"row %05[1]d","odd":%s}`, i, []string{"false", "true", "null"}[i%3])))
	}
	q.ask(`SELECT count(*), sum(i), count(odd), count_if(odd), (SELECT num_row_groups > 3 FROM parquet_file_metadata(FILE)) FROM read_parquet(FILE) WHERE s >= 'row 15000'`,
		"15000 | 337492500 | 10000 | 5000 | true", nil, "row_group_bytes: 500000", many...)

	classpath := java.Compile(t, java.Classpath(t, "org.duckdb:duckdb_jdbc:1.5.6.0"), "testdata/Query.java")
	answers := strings.Split(string(java.Run(t, classpath, nil, append([]string{"Query"}, q.queries...)...)), "\n\n")
	assert.Equal(t, append(q.want, ""), answers)
}
