package qlik

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// firstWarning logs only the first record that it is given.
type firstWarning struct {
	log  *service.Logger
	said atomic.Bool
}

func (w *firstWarning) warn(rec *record.Record, format, column string) {
	if w.said.Load() || w.said.Swap(true) {
		return
	}
	w.log.Warnf("%s This is logged once, here for %.200q, partition %d, offset %d.",
		fmt.Sprintf(format, column), cmp.Or(rec.MetaText(record.MetaTable), rec.Topic), rec.Partition, rec.Offset)
}
