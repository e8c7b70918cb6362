package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/schema"
)

var roomy = FileOptions{MaxBytes: 1 << 30, RowGroupBytes: 8 << 20}

// fitAll returns the layout that docs lead to.
func fitAll(row *Row, s *schema.Schema, docs ...string) (layout *Layout, err error) {
	for _, doc := range docs {
		if err = row.Parse([]byte(doc), s); err == nil {
			layout, err = row.Fit(layout)
		}
		if err != nil {
			return nil, err
		}
	}
	return layout, nil
}

// writeAll writes docs with the one layout that holds them all.
func writeAll(t require.TestingT, options FileOptions, s *schema.Schema, docs ...string) (files [][]byte) {
	row := NewTypes(Options{}).NewRow()
	layout, err := fitAll(row, s, docs...)
	require.NoError(t, err)
	for len(docs) > 0 {
		var file bytes.Buffer
		w := NewWriter(&file, layout, options)
		for ; len(docs) > 0; docs = docs[1:] {
			require.NoError(t, row.Parse([]byte(docs[0]), s))
			fitted, err := row.Fit(layout)
			require.NoError(t, err)
			require.Same(t, layout, fitted)
			added, err := w.Append(row, nil)
			require.NoError(t, err)
			if !added {
				break
			}
		}
		require.NoError(t, w.Close())
		files = append(files, file.Bytes())
	}
	return files
}

func recordOf(t testing.TB, fields string) *schema.Schema {
	s, err := schema.Parse(`{"type":"record","name":"Root","fields":[` + fields + `]}`)
	require.NoError(t, err)
	return s
}

// describe writes a layout as name:TYPE, with ? for optional.
func describe(l *Layout) string {
	var parts []string
	for _, f := range l.fields {
		text := f.String()
		if f.nested() {
			text = map[kind]string{kindRecord: "", kindList: "list", kindMap: "map"}[f.kind] + "{" + describe(f.Layout) + "}"
		}
		if l.kind == kindRecord {
			text = f.name + ":" + text
		}
		if f.optional {
			text += "?"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestLayouts(t *testing.T) {
	for name, c := range map[string]struct{ schema, docs, want string }{
		"inferred":                   {"", `{"s":"","i":-1,"f":1e3,"b":false}`, "s:STRING? i:INT64? f:DOUBLE? b:BOOLEAN?"},
		"new columns come last":      {"", `{"z":1} {"a":1,"z":2} {"m":{"y":1}} {"m":{"x":1}}`, "z:INT64? a:INT64? m:{y:INT64? x:INT64?}?"},
		"no type, no column":         {"", `{"n":null,"l":[],"o":{},"d":[{"x":null}],"a":1}`, "a:INT64?"},
		"no columns at first":        {"", `{} {"a":null} {"b":1}`, "b:INT64?"},
		"integers join doubles":      {"", `{"n":1.5} {"n":2} {"n":99999999999999999999}`, "n:DOUBLE?"},
		"numbers mix in a new list":  {"", `{"a":1} {"l":[{"p":1},{"p":2.5}]}`, "a:INT64? l:list{{p:DOUBLE?}?}?"},
		"required until absent":      {`{"field":"a","type":"int8"},{"field":"b","type":"uuid"}`, `{"a":1,"b":"x"} {"a":2}`, "a:INT32 b:STRING?"},
		"declared behind a null":     {`{"field":"r","type":"record","optional":true,"fields":[{"field":"m","type":"map","items":{"type":"date"}}]}`, `{"r":null}`, "r:{m:map{DATE}}?"},
		"declared behind no items":   {`{"field":"l","type":"array","items":{"type":"float32"}}`, `{"l":[]}`, "l:list{FLOAT}"},
		"recursion follows the data": {`{"field":"v","type":"int32"},{"field":"next","type":"ref","name":"Root","optional":true}`, `{"v":1,"next":null}`, "v:INT32 next:{v:INT32}?"},
		"unions are text":            {`{"field":"u","type":"union","branches":[{"type":"int32"},{"type":"array","items":{"type":"int32"}}]}`, `{"u":1} {"u":[1]}`, "u:STRING"},
		"odd decimals":               {`{"field":"a","type":"decimal","precision":3,"scale":-2},{"field":"b","type":"decimal","precision":2,"scale":4}`, `{"a":12300,"b":0.0012}`, "a:DECIMAL(5,0) b:DECIMAL(4,4)"},
		"the payload has the last word": {
			`{"field":"t","type":"timestamp_millis"},{"field":"i","type":"int32"},{"field":"d","type":"decimal","scale":1},{"field":"s","type":"string"},{"field":"gone","type":"string"}`,
			`{"t":"noon","i":3000000000,"d":0.25,"s":[true]}`, "t:STRING i:INT64 d:DOUBLE s:list{BOOLEAN?}?",
		},
	} {
		layout, err := fitAll(NewTypes(Options{}).NewRow(), recordOf(t, c.schema), strings.Fields(c.docs)...)
		if assert.NoError(t, err, name) {
			assert.Equal(t, c.want, describe(layout), name)
		}
	}
}

func members(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `,"c%d":%d`, i, i)
	}
	return "{" + text.String()[1:] + "}"
}

func TestRefusals(t *testing.T) {
	for want, docs := range map[string]string{
		`column #1.#1 changes type from INT64 to STRING`:      `{"r":{"n":1}} {"r":{"n":"x"}}`,
		`column #1."value" changes type from INT64 to a list`: `{"l":[[],1]}`,
		`column #1 has a type conflict`:                       `{"n":2} {"n":1.5}`,
		`column #1 has an integer beyond 64 bits`:             `{"id":9223372036854775808}`,
		`column #1 occurs twice`:                              `{"a":1,"\u0061":2}`,
		"too large for a DOUBLE":                              `{"n":1e999}`,
		"empty name":                                          `{"a":[{"":1}]}`,
		"outside one day":                                     `{"time":-1000}`,
		"a timestamp is infinite":                             `{"at":"-infinity"}`,
		"expected an object, found an array":                  `[{"a":1}]`,
		"limit of 100 levels":                                 `{"a":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + `}`,
		"limit of 10000 columns":                              members(MaxColumns + 1),
		fmt.Sprintf("limit of %d values", maxCells):           `{"l":[` + members(5000) + strings.Repeat(",{}", 1000) + `]}`,
	} {
		_, err := fitAll(NewTypes(Options{}).NewRow(), recordOf(t, `{"field":"time","type":"time_millis"},{"field":"at","type":"timestamp_micros"}`), strings.Fields(docs)...)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, strings.Contains(want, "changes type"), errors.Is(err, ErrTypeChange), want)
	}
}

func TestDebeziumsInfinitiesAreRefused(t *testing.T) {
	for kind, counts := range map[schema.Kind][]int64{
		schema.Date:            {2146033979, -2147472691, -2147472692},
		schema.TimestampMillis: {9223372036825200000, -9223372036832400000},
		schema.TimestampMicros: {9223372036825200000, -9223372036832400000, 1<<63 - 1, -1 << 63},
		schema.TimestampNanos:  {9223372036825200000, -9223372036832400000, 1<<63 - 1, -1 << 63},
	} {
		s := (*schema.Schema)(nil).WithField("at", &schema.Schema{Kind: kind})
		parse := func(options Options, count int64) error {
			return NewTypes(options).NewRow().Parse(append(kind.AppendEpoch([]byte(`{"at":`), count), '}'), s)
		}
		for _, count := range counts {
			assert.ErrorContains(t, parse(Options{}, count), "is infinite", "%s %d", kind, count)
			assert.NoError(t, parse(Options{}, count/2))
			assert.NoError(t, parse(Options{Fine: AsInConnect}, count))
		}
	}
}

func TestTheDeepestRowIsReadable(t *testing.T) {
	doc := `{"a":` + strings.Repeat("[", MaxDepth-1) + "7" + strings.Repeat("]", MaxDepth-1) + `}`
	columns, rows, err := standin.ReadFile(writeAll(t, roomy, nil, doc)[0])
	require.NoError(t, err)
	assert.Equal(t, []standin.Row{{columns[0].Name: "7"}}, rows)
}

func TestDecimalsAreExact(t *testing.T) {
	const scale = 6
	s := recordOf(t, `{"field":"d","type":"decimal","scale":6}`)
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?(0|128|32768|[1-9][0-9]{0,40})(\.[0-9]{1,3}0{0,9})?([eE](-[0-3]|\+?[0-9]))?`).Draw(t, "number")
		columns, rows, err := standin.ReadFile(writeAll(t, roomy, s, `{"d":`+number+`}`)[0])
		require.NoError(t, err)
		want, _ := new(big.Rat).SetString(number)
		require.Equal(t, "DECIMAL(64,6)", columns[0].Type)
		require.Equal(t, want.FloatString(scale), rows[0]["d"])
	})
}

// valuesOfOneType draws a type, and returns a generator of its JSON values. An
// object has every field, so that it reads back the same.
func valuesOfOneType(t *rapid.T, depth int) (full, orNull *rapid.Generator[string]) {
	switch rapid.IntRange(0, min(depth, 1)*3+2).Draw(t, "type") {
	case 0:
		full = rapid.Map(rapid.Int32(), func(n int32) string { return fmt.Sprint(n) })
	case 1:
		full = rapid.Map(rapid.String(), func(s string) string { text, _ := json.Marshal(s); return string(text) })
	case 2:
		full = rapid.SampledFrom([]string{"true", "false"})
	case 3, 4:
		item, itemOrNull := valuesOfOneType(t, depth-1)
		list := func(items []string) string { return "[" + strings.Join(items, ",") + "]" }
		return rapid.Map(rapid.SliceOfN(item, 1, 1), list), rapid.OneOf(rapid.Map(rapid.SliceOfN(itemOrNull, 0, 3), list), rapid.Just("null"))
	default:
		full, orNull = objectsOfOneType(t, depth-1)
		return full, rapid.OneOf(orNull, rapid.Just("null"))
	}
	return full, rapid.OneOf(full, rapid.Just("null"))
}

func objectsOfOneType(t *rapid.T, depth int) (full, withNulls *rapid.Generator[string]) {
	fullA, a := valuesOfOneType(t, depth)
	fullB, b := valuesOfOneType(t, depth)
	object := func(a, b *rapid.Generator[string]) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			return fmt.Sprintf(rapid.SampledFrom([]string{`{"a":%s,"b":%s}`, `{"b":%[2]s,"a":%[1]s}`}).Draw(t, "order"), a.Draw(t, "a"), b.Draw(t, "b"))
		})
	}
	return object(fullA, fullB), object(a, b)
}

func TestNestedRowsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		full, withNulls := objectsOfOneType(t, 3)
		docs := append([]string{full.Draw(t, "full")}, rapid.SliceOfN(withNulls, 1, 5).Draw(t, "docs")...)
		file, err := parquet.OpenFile(sized(writeAll(t, roomy, nil, docs...)[0]))
		require.NoError(t, err)
		reader := parquet.NewReader(file)
		defer reader.Close()
		for _, doc := range docs {
			row := map[string]any{}
			require.NoError(t, reader.Read(&row))
			got, err := json.Marshal(row)
			require.NoError(t, err)
			require.JSONEq(t, doc, string(got))
		}
	})
}

func sized(file []byte) (io.ReaderAt, int64) { return bytes.NewReader(file), int64(len(file)) }

func TestNoFileOutgrowsItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := FileOptions{MaxBytes: rapid.IntRange(4000, 100_000).Draw(t, "limit"), RowGroupBytes: rapid.SampledFrom([]int{500, 20_000, 1 << 20}).Draw(t, "group")}
		longest, symbols := rapid.SampledFrom([]int{3, 100, 3000}).Draw(t, "longest"), rapid.SampledFrom([]int{1, 26}).Draw(t, "symbols")
		form := rapid.SampledFrom([]string{`{"n":%d,"s":"%s"}`, `{"n":%d,"l":[[{"s":"%s"},null],[]]}`}).Draw(t, "form")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var docs []string
		for size := 0; size < options.MaxBytes*3/2; size += len(docs[len(docs)-1]) {
			text := make([]byte, random.IntN(longest))
			for i := range text {
				text[i] = byte('a' + random.IntN(symbols))
			}
			docs = append(docs, fmt.Sprintf(form, random.Int64(), text))
		}

		rows := int64(0)
		for _, content := range writeAll(t, options, nil, docs...) {
			file, err := parquet.OpenFile(sized(content))
			require.NoError(t, err)
			if rows += file.NumRows(); file.NumRows() > 1 {
				require.LessOrEqual(t, len(content), options.MaxBytes)
			}
		}
		require.EqualValues(t, len(docs), rows)
	})
}

func TestFilesComeCloseToTheirLimit(t *testing.T) {
	const limit = 1_000_000
	files := writeAll(t, FileOptions{MaxBytes: limit, RowGroupBytes: 8 << 20}, nil, orders(25_000, 20)...)
	require.Greater(t, len(files), 1)
	for _, file := range files[:len(files)-1] {
		assert.InDelta(t, limit*0.92, len(file), limit*0.08)
	}
}

func FuzzRows(f *testing.F) {
	s := recordOf(f, `{"field":"d","type":"decimal","scale":2},{"field":"t","type":"timestamp_micros"},{"field":"b","type":"bytes"},
		{"field":"m","type":"map","items":{"type":"date"}},{"field":"r","type":"ref","name":"Root","optional":true}`)
	f.Add(`{"d":1.5e1,"t":"2020-01-31T10:00:00Z","b":"AQ==","m":{"k":"2020-01-31"},"r":null}`, `{"l":[[],[{"x":1},null]],"r":{"d":-0.01}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		// The last document fits only if the layout is right for all before it.
		if layout, err := fitAll(NewTypes(Options{}).NewRow(), s, first, second, first); err != nil || layout.Empty() {
			return
		}
		_, rows, err := standin.ReadFile(writeAll(t, roomy, s, first, second, first)[0])
		require.NoError(t, err)
		require.Len(t, rows, 3)
		require.Equal(t, rows[0], rows[2])
	})
}
