package plugin

import (
	"fmt"

	"github.com/nekton/nekton/internal/record"
)

// OffsetOrderer is a Sink that may tell a key's latest record by its Kafka offset.
// That holds only while each key keeps its partition.
type OffsetOrderer interface {
	// OffsetOrder returns what to do when it does not, or "" if offsets are not used.
	OffsetOrder() (remedy string)
}

func (o *output) warnOfAddedPartitions(d *record.Delivery) {
	orderer, ok := o.sink.(OffsetOrderer)
	if !ok || d == nil || d.PartitionsBefore == d.Partitions || orderer.OffsetOrder() == "" {
		return
	}
	warning := fmt.Sprintf("Topic %s has gone from %d to %d partitions. A key that moves to another partition gets lower offsets, so its updates lose to older rows. %s",
		d.Topic, d.PartitionsBefore, d.Partitions, orderer.OffsetOrder())
	if _, given := o.partitionWarnings.LoadOrStore(warning, true); !given {
		o.log.Warn(warning)
	}
}
