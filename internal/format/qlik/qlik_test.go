package qlik

import (
	"fmt"
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/jsondoc"
)

var defaultLayout = Layout{Data: "data", Before: "beforeData", Headers: "headers", Schema: "schema", Table: "table", Separator: "_"}

func metadataOf(column string) []byte {
	return []byte(`{"lineage":{"table":"T"},"tableStructure":{"tableColumns":{"C":{"ordinal":1,"type":` + column + `}}}}`)
}

// typed returns what a value becomes in a column, whose type may have attributes after it.
func typed(t require.TestingT, column, value string, zeroDates ZeroDates) (string, error) {
	table, err := ReadMetadata(metadataOf(column))
	require.NoError(t, err)
	var m Message
	require.NoError(t, defaultLayout.Read(&m, []byte(`{"data":{"C":`+value+`},"headers":{"operation":"INSERT"}}`), nil))
	event, err := table.Append(nil, &m, zeroDates)
	if err != nil {
		return "", err
	}
	var e Event
	require.NoError(t, e.Read(event))
	return string(e.Data[len(`{"C":`) : len(e.Data)-1]), nil
}

func TestEachTypeGetsItsPayloadForm(t *testing.T) {
	const amount, bad = `"NUMERIC","precision":5,"scale":2`, ""
	for _, c := range []struct{ column, value, want string }{
		{`"STRING"`, `"00000000"`, `"00000000"`}, {`"nclob"`, `12`, `"12"`}, {`"DATE"`, `null`, `null`},
		{`"BYTES"`, `"00ff"`, `"AP8="`}, {`"BLOB"`, `"0g"`, bad},
		{`"BOOLEAN"`, `1`, `true`}, {`"BOOLEAN"`, `"maybe"`, bad},
		{`"INT1"`, `-128`, `-128`}, {`"INT1"`, `128`, bad}, {`"UINT1"`, `255`, `255`}, {`"UINT4"`, `4294967295`, `4294967295`},
		{`"INT8"`, `"9223372036854775807"`, `9223372036854775807`}, {`"INT4"`, `1.5`, bad}, {`"INT4"`, `{}`, bad},
		{`"UINT8"`, `"18446744073709551615"`, `18446744073709551615`},
		{`"REAL8"`, `"1.5"`, `1.5`}, {`"REAL4"`, `1e39`, bad},
		{amount, `"-.50"`, `-0.50`}, {amount, `" +007. "`, `7`}, {amount, `"1.2300"`, `1.2300`}, {amount, `"1E2"`, `1E2`}, {amount, `12.5`, `12.5`},
		{amount, `"1.234"`, bad}, {amount, `"1000"`, bad}, {amount, `"1,5"`, bad}, {amount, `""`, bad}, {amount, `"1 2"`, bad},
		{`"NUMERIC"`, `"1.23456"`, `1.23456`},
		{`"DATE"`, `"2020-01-31"`, `"2020-01-31"`}, {`"DATE"`, `"20200131"`, `"2020-01-31"`}, {`"DATE"`, `"2020-02-31"`, bad}, {`"DATE"`, `20200131`, bad},
		{`"TIME"`, `"00:00:00"`, `"00:00:00"`}, {`"TIME"`, `"235959"`, `"23:59:59"`}, {`"TIME"`, `"25:00:00"`, bad},
		{`"DATETIME"`, `"2020-01-31 10:00:00.123456789"`, `"2020-01-31T10:00:00.123456789Z"`},
		{`"TIMESTAMP"`, `"32767-12-31 23:59:59"`, `"+32767-12-31T23:59:59Z"`},
		{`"DATETIME"`, `"2020-01-31T10:00:00Z"`, `"2020-01-31T10:00:00Z"`}, {`"DATETIME"`, `1600000000123456`, `"2020-09-13T12:26:40.123456Z"`},
	} {
		got, err := typed(t, c.column, c.value, ZeroDatesFail)
		assert.Equal(t, c.want, got, "%s %s: %v", c.column, c.value, err)
		if c.want == bad {
			assert.ErrorContains(t, err, `column "C"`)
		}
	}
}

func TestZeroDates(t *testing.T) {
	for _, column := range []string{`"DATE"`, `"DATETIME"`} {
		for _, value := range []string{`"0000-00-00"`, `"00000000"`, `"0000-00-00 00:00:00.000000"`, `"        "`} {
			got, _ := typed(t, column, value, ZeroDatesAsNull)
			assert.Equal(t, "null", got)
			_, err := typed(t, column, value, ZeroDatesFail)
			assert.ErrorContains(t, err, "zero_dates: as_null")
		}
	}
}

func TestNumbersAndTimesKeepTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?([0-9]{1,28}(\.[0-9]{0,10})?|\.[0-9]{1,10})`).Draw(t, "number")
		got, err := typed(t, `"NUMERIC","precision":38,"scale":10`, `"`+text+`"`, ZeroDatesFail)
		require.NoError(t, err)
		want, _ := new(big.Rat).SetString(text)
		exact, _ := new(big.Rat).SetString(got)
		require.Zero(t, want.Cmp(exact))

		at := time.Unix(rapid.Int64Range(-62135596800, 253402300799).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos")).UTC()
		got, err = typed(t, `"DATETIME"`, at.Format(`"2006-01-02 15:04:05.000000000"`), ZeroDatesFail)
		require.NoError(t, err)
		require.Equal(t, `"`+at.Format(time.RFC3339Nano)+`"`, got)
	})
}

func TestAMaskIsOneNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Uint64().Draw(t, "bits") | (1<<rapid.IntRange(0, 40).Draw(t, "ones") - 1)
		mask, err := ReadMask(nil, fmt.Appendf(nil, `"%0*X"`, rapid.IntRange(0, 20).Draw(t, "width"), n), nil)
		require.NoError(t, err)
		leading := 0
		for i := range 70 {
			require.Equal(t, n>>i&1 == 1, mask.Has(nil, i, nil))
			if leading == i && n>>i&1 == 1 {
				leading++
			}
		}
		require.Equal(t, leading, mask.Leading())
	})
}

func TestMetadata(t *testing.T) {
	table, err := ReadMetadata([]byte(`{"lineage":{"schema":"S","table":"T"},"tableStructure":{"tableColumns":{
		"A":{"ordinal":4,"type":"DATE","primaryKeyPosition":1},"B":{"ordinal":1,"type":"INT4","primaryKeyPosition":2},"C":{"ordinal":2,"type":"BLOB"}}}}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"A", "B"}, table.Keys)
	assert.True(t, Mask{0b1000}.Has([]byte("A"), 0, table.Row), "a mask counts ordinals, which may have gaps")
	assert.False(t, Mask{0b0111}.Has([]byte("A"), 0, table.Row))

	_, err = ReadMetadata(metadataOf(`"GEOMETRY"`))
	assert.ErrorContains(t, err, `column "C": "GEOMETRY" is not one of Replicate's types`)
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte("atMSG\x04DT\x02\x02\x02k\x02v\x00\x02\x02i\x00\x02x"), uint8(0))
	f.Add([]byte(`{"data_C":"2020-01-31 10:00:00","headers":{"operation":"REFRESH"}}`), uint8(1))
	f.Add([]byte(`{"data":{"C":"-.5e1"},"headers_operation":"INSERT"}`), uint8(0))
	f.Add(metadataOf(`"INT4"`), uint8(0))
	columns := []string{`"NUMERIC","precision":9,"scale":2`, `"DATETIME"`, `"NUMERIC"`, `"DATE"`, `"TIME"`, `"REAL4"`, `"BYTES"`, `"INT2"`, `"STRING"`}
	f.Fuzz(func(t *testing.T, payload []byte, column uint8) {
		if IsAvroEnvelope(payload) {
			if e, err := ReadAvroEnvelope(payload); err == nil {
				require.Less(t, len(e.Message)+len(e.Schema)+len(e.SchemaID), len(payload))
			}
		}
		if table, err := ReadMetadata(payload); err == nil {
			require.NotEmpty(t, table.Row.Fields)
		}
		var m Message
		if defaultLayout.Read(&m, payload, nil) != nil || m.IsMetadata || m.Envelope != nil {
			return
		}
		table, err := ReadMetadata(metadataOf(columns[int(column)%len(columns)]))
		require.NoError(t, err)
		if event, err := table.Append(nil, &m, ZeroDatesAsNull); err == nil {
			require.NoError(t, jsondoc.Validate(event))
		}
	})
}

func TestAZeroDateInAKeyCanBeTheEarliestDate(t *testing.T) {
	for column, want := range map[string]string{
		`"DATE"`: `null`, `"DATE","primaryKeyPosition":1`: `"0001-01-01"`, `"DATETIME","primaryKeyPosition":1`: `"0001-01-01T00:00:00Z"`,
	} {
		got, err := typed(t, column, `"00000000"`, ZeroDatesAsNullExceptKeys)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
