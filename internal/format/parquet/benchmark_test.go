package parquet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

// orders returns rows whose columns cycle through an integer, a code, a price,
// a sentence and a flag.
func orders(rows, columns int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	docs := make([]string, rows)
	for i := range docs {
		var doc strings.Builder
		for c := range columns {
			fmt.Fprintf(&doc, `,"column_%04d":`, c)
			switch c % 5 {
			case 0:
				fmt.Fprint(&doc, random.IntN(1e9))
			case 1:
				fmt.Fprintf(&doc, `"SKU-%06d"`, random.IntN(1e6))
			case 2:
				fmt.Fprintf(&doc, "%.2f", random.Float64()*1000)
			case 3:
				fmt.Fprintf(&doc, `"left at gate %d, signed by %x"`, random.IntN(100), random.Uint32())
			default:
				fmt.Fprint(&doc, random.IntN(2) == 0)
			}
		}
		docs[i] = "{" + doc.String()[1:] + "}"
	}
	return docs
}

func payloads(docs []string) [][]byte {
	all := make([][]byte, len(docs))
	for i, doc := range docs {
		all[i] = []byte(doc)
	}
	return all
}

// BenchmarkJSONToParquet compares filling columns from tokens with going through
// maps, then takes ten times the rows and ten times the columns. Its figures per
// value stay level if time and memory grow linearly.
func BenchmarkJSONToParquet(b *testing.B) {
	const rows, columns = 10_000, 20
	texts := orders(rows, columns)
	layout, err := fitAll(NewTypes(Options{}).NewRow(), nil, texts[0])
	require.NoError(b, err)
	for i := range layout.fields {
		layout.fields[i].optional = false // from a map, parquet-go writes an optional false as null
	}
	schema := parquet.NewSchema("row", layout.node())

	var mapsRate float64
	b.Run("maps", func(b *testing.B) {
		mapsRate = measure(b, texts, columns, func(out io.Writer, docs [][]byte) error { return writeMaps(out, schema, docs) })
	})
	for _, size := range [][2]int{{rows, columns}, {10 * rows, columns}, {rows, 10 * columns}} {
		b.Run(fmt.Sprintf("tokens/rows=%d/columns=%d", size[0], size[1]), func(b *testing.B) {
			if rate := measure(b, orders(size[0], size[1]), size[1], writeTokens); mapsRate > 0 && size[1] == columns {
				b.ReportMetric(rate/mapsRate, "times-maps")
			}
		})
	}
}

// measure returns rows per CPU-second, and checks a file against its documents.
func measure(b *testing.B, texts []string, columns int, write func(io.Writer, [][]byte) error) float64 {
	docs := payloads(texts)
	var file bytes.Buffer
	var before, after runtime.MemStats
	require.NoError(b, write(&file, docs))
	runtime.GC()
	runtime.ReadMemStats(&before)
	rate := plugintest.PerCPUSecond(b, len(docs), func() { require.NoError(b, write(io.Discard, docs)) })
	runtime.ReadMemStats(&after)
	b.ReportMetric(1e9/rate/float64(columns), "cpu-ns/value")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*len(docs)*columns), "B/value")

	_, rows, err := standin.ReadFile(file.Bytes())
	require.NoError(b, err)
	require.Len(b, rows, len(docs))
	for i := 0; i < len(docs); i += 97 {
		members, err := jsondoc.Members(nil, docs[i])
		require.NoError(b, err)
		for c, m := range members {
			want := string(jsondoc.Text(m.Value))
			if c%5 == 2 { // a price
				want = strings.TrimSuffix(strings.TrimRight(want, "0"), ".")
			}
			require.Equal(b, want, rows[i][string(jsondoc.Text(m.Name))])
		}
	}
	return rate
}

func writeTokens(out io.Writer, docs [][]byte) (err error) {
	var w *Writer
	var layout *Layout
	row := NewTypes(Options{}).NewRow()
	for _, doc := range docs {
		if err = row.Parse(doc, nil); err != nil {
			return err
		}
		if layout, err = row.Fit(layout); err != nil {
			return err
		}
		if w == nil {
			w = NewWriter(out, layout, roomy)
		}
		if _, err = w.Append(row, nil); err != nil {
			return err
		}
	}
	return w.Close()
}

// writeMaps is the usual way to the same file, given its schema for free.
func writeMaps(out io.Writer, schema *parquet.Schema, docs [][]byte) error {
	w := parquet.NewGenericWriter[map[string]any](out, schema,
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1), parquet.DataPageStatistics(false))
	for some := range slices.Chunk(docs, stagedRows) {
		rows := make([]map[string]any, len(some))
		for i, doc := range some {
			if err := json.Unmarshal(doc, &rows[i]); err != nil {
				return err
			}
		}
		if _, err := w.Write(rows); err != nil {
			return err
		}
	}
	return w.Close()
}

// BenchmarkWideFile shows what a file costs before it has any rows to speak of.
func BenchmarkWideFile(b *testing.B) {
	for _, columns := range []int{100, 1000, MaxColumns} {
		b.Run(fmt.Sprint("columns=", columns), func(b *testing.B) {
			docs := payloads([]string{members(columns)})
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, writeTokens(io.Discard, docs))
			}
		})
	}
}
