package jsonparquet

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugintest"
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

func BenchmarkTokens(b *testing.B) {
	for _, size := range [][2]int{{10_000, 20}, {100_000, 20}, {10_000, 200}} {
		b.Run(fmt.Sprintf("rows=%d/columns=%d", size[0], size[1]), func(b *testing.B) {
			docs, types := payloads(orders(size[0], size[1])), NewTypes(Options{})
			plugintest.PerCPUSecond(b, len(docs), func() { require.NoError(b, writeTokens(types.NewRow(), docs)) })
		})
	}
}

func writeTokens(row *Row, docs [][]byte) (err error) {
	var w *Writer
	var layout *Layout
	for _, doc := range docs {
		if err = row.Parse(doc, nil); err != nil {
			return err
		}
		if layout, err = row.Fit(layout); err != nil {
			return err
		}
		if w == nil {
			w = NewWriter(io.Discard, layout, roomy)
		}
		if _, err = w.Append(row, nil); err != nil {
			return err
		}
	}
	return w.Close()
}

// BenchmarkMaps is the usual way to the same file, given its schema for free.
func BenchmarkMaps(b *testing.B) {
	texts := orders(10_000, 20)
	layout, err := fitAll(NewTypes(Options{}).NewRow(), nil, texts[0])
	require.NoError(b, err)
	docs, schema := payloads(texts), parquet.NewSchema("row", layout.node())
	plugintest.PerCPUSecond(b, len(docs), func() {
		w := parquet.NewGenericWriter[map[string]any](io.Discard, schema,
			parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1), parquet.DataPageStatistics(false))
		for some := range slices.Chunk(docs, stagedRows) {
			rows := make([]map[string]any, len(some))
			for i, doc := range some {
				if err := json.Unmarshal(doc, &rows[i]); err != nil {
					b.Fatal(err)
				}
			}
			_, err := w.Write(rows)
			require.NoError(b, err)
		}
		require.NoError(b, w.Close())
	})
}
