package connect

import (
	"context"
	"errors"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/processors/internal/warn"
)

func init() {
	registerWarning("connect_tombstone_handler", tombstoneHandlerSpec(), newTombstoneHandler)
}

type tombstoneBehavior string

const (
	ignoreTombstones tombstoneBehavior = "ignore"
	warnOfTombstones tombstoneBehavior = "warn"
	failTombstones   tombstoneBehavior = "fail"
)

func tombstoneHandlerSpec() *service.ConfigSpec {
	return newSpec("io.confluent.connect.transforms.TombstoneHandler", "Drops or refuses tombstones.", "Other records pass unchanged.").
		Field(service.NewStringAnnotatedEnumField("behavior", map[string]string{
			string(ignoreTombstones): "It is dropped.",
			string(warnOfTombstones): "It is dropped, and the first of each topic is logged.",
			string(failTombstones):   "It is a bad record.",
		}).Description("What to do with a tombstone.").Default(string(warnOfTombstones))).
		Example("Drop them in silence", "", example(`
    - connect_tombstone_handler: {behavior: ignore}`))
}

type tombstoneHandler struct {
	behavior tombstoneBehavior
	warnings *warn.Once
}

func newTombstoneHandler(c plugin.Config, warnings *warn.Once) tombstoneHandler {
	return tombstoneHandler{plugin.Enum(c, "behavior", ignoreTombstones, warnOfTombstones, failTombstones), warnings}
}

func (h tombstoneHandler) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	switch {
	case !rec.IsTombstone():
		return append(out, rec), nil
	case h.behavior == failTombstones:
		return nil, errors.New("the record is a tombstone, and behavior is fail")
	case h.behavior == warnOfTombstones:
		h.warnings.Warnf(rec.Topic, "Tombstones of %.200q are dropped, the first at partition %d, offset %d.", rec.Topic, rec.Partition, rec.Offset)
	}
	return out, nil
}
