package ems

import "github.com/nekton/nekton/internal/format/parquet"

// A null costs about as much time as a value, so a file must not be much wider
// than its rows.
const (
	// spareColumns is how many nulls in each row are no reason to start another file.
	spareColumns = 256
	// nullsPerUpload is how many nulls take about as long as one more upload.
	nullsPerUpload = 1 << 20
)

// plan is a run of records whose columns are gathered before their file is opened.
type plan struct {
	columns  parquet.Union
	messages []int // places in the batch
}

// admits reports whether a row with this layout should share the plan's file.
func (p *plan) admits(layout *parquet.Layout, records int) bool {
	outcome, err := p.columns.Try(layout, records)
	return len(p.messages) == 0 ||
		err == nil && outcome.Columns <= parquet.MaxColumns && outcome.Idle <= nullsPerUpload+spareColumns*outcome.Records
}

func (p *plan) add(layout *parquet.Layout, records int, messages ...int) {
	p.columns.Add(layout, records)
	p.messages = append(p.messages, messages...)
}
