package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"text/tabwriter"

	"github.com/nekton/nekton/internal/client/ems/standin"
)

func init() {
	scenarios = append(scenarios, scenario{
		name:     "ems",
		summary:  "Qlik change events become a table in a stand-in for Celonis EMS",
		pipeline: "qlik_to_ems.yaml",
		prepare:  prepareEMS,
	})
}

func prepareEMS(s *sandbox) ([]sample, error) {
	const authorization, table = "AppKey demo", "orders"
	server := standin.New(authorization)
	endpoint, stop, err := server.Listen()
	if err != nil {
		return nil, err
	}
	s.onClose(stop)
	maps.Copy(s.env, map[string]string{
		"EMS_ENDPOINT": endpoint, "EMS_AUTHORIZATION": authorization, "EMS_TABLE": table,
		"COMMIT_INTERVAL": "200ms", "RETRY_INTERVAL": "100ms",
	})
	s.report = func(_ context.Context, out io.Writer) error {
		for _, upload := range server.Uploads() {
			fmt.Fprintln(out, "uploaded", upload.FileName)
		}
		heading(out, "The EMS table "+table)
		columns, rows := server.Table(table)
		return printEMSTable(out, columns, rows)
	}
	return loadSamples("qlik_orders_ems.tsv")
}

// printEMSTable gives each column a line, since there are more columns than rows.
func printEMSTable(out io.Writer, columns []standin.Column, rows []standin.Row) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, column := range columns {
		fmt.Fprintf(aligned, "%s\t%s", column.Name, column.Type)
		for _, row := range rows {
			var value []byte
			if text, ok := row[column.Name]; ok {
				value = []byte(text)
			}
			fmt.Fprintf(aligned, "\t%s", printable(value))
		}
		fmt.Fprintln(aligned)
	}
	return aligned.Flush()
}
