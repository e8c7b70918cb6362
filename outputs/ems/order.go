package ems

import (
	"github.com/nekton/nekton/internal/plugin"
)

var _ plugin.OffsetOrderer = (*sink)(nil)

func (s *sink) OffsetOrder() (remedy string) {
	if column := s.api.OrderColumn; len(s.api.PrimaryKeys) == 0 || column != orderColumn && column != "kafkaOffset" {
		return ""
	}
	return "Set order_field to a column of the source that always rises, such as its change sequence, in place of " +
		s.api.OrderColumn + ", and load the table again."
}
