package ems

import (
	"cmp"

	"github.com/nekton/nekton/internal/plugin"
)

var _ plugin.OffsetOrderer = (*sink)(nil)

func (s *sink) OffsetOrder() (remedy string) {
	column := cmp.Or(s.orderField, orderColumn)
	if len(s.primaryKeys) == 0 && !s.sourceKeys || column != orderColumn && column != "kafkaOffset" {
		return ""
	}
	return "Set order_field to a column of the source that always rises, such as its change sequence, in place of " +
		column + ", and load the table again."
}
