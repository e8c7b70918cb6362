package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/nekton/nekton/internal/client/hbase/standin"
)

func init() {
	scenarios = append(scenarios, scenario{
		name:     "hbase",
		summary:  "Qlik change events are applied to a table in a stand-in for HBase",
		pipeline: "qlik_to_hbase.yaml",
		prepare:  prepareHBase,
	})
}

func prepareHBase(s *sandbox) ([]sample, error) {
	const table = "shop:orders"
	cluster, err := standin.Start(standin.Options{})
	if err != nil {
		return nil, err
	}
	s.onClose(cluster.Close)
	s.env["HBASE_ZOOKEEPER_QUORUM"] = cluster.ZooKeeper
	s.report = func(_ context.Context, out io.Writer) error {
		fmt.Fprintf(out, "The HBase table %s\n\n", table)
		aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(aligned, "ROW\tCOLUMN\tVALUE")
		rows := cluster.Rows(table)
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			for _, column := range slices.Sorted(maps.Keys(rows[key])) {
				fmt.Fprintf(aligned, "%s\tcdc:%s\t%s\n", textOrHex(key), textOrHex(column), textOrHex(rows[key][column]))
			}
		}
		return aligned.Flush()
	}
	return loadSamples("qlik_orders_hbase.tsv")
}

func textOrHex(data string) string {
	if strings.ContainsFunc(data, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return fmt.Sprintf("%#x", data)
	}
	return data
}
