package qlik

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// column is one that a message is about. Its place in the row is found only if it is printed.
type column struct {
	text     string
	row      []byte
	declared bool
}

func (x *extractor) column(rec *record.Record, row []byte, types layout, name string) column {
	keys, _ := x.keyColumns(rec)
	return column{name, row, types.columns.Field(name) != nil || slices.Contains(keys, name)}
}

func (c column) name() fault.Private {
	return fault.Name(c.text, indexOf(membersOf(nil, c.row), c.text)+1, c.declared)
}

// firstWarning logs only the first record that it is given.
type firstWarning struct {
	log  *service.Logger
	said atomic.Bool
}

func (w *firstWarning) warn(rec *record.Record, format string, c column) {
	if w.said.Load() || w.said.Swap(true) {
		return
	}
	warning := fault.Errorf(format+" This is logged once, here for %.200q, partition %d, offset %d.",
		c.name(), cmp.Or(rec.MetaText(record.MetaTable), rec.Topic), rec.Partition, rec.Offset)
	w.log.Warn(warning.Error())
	plugin.LogHidden(w.log, warning)
}
