package plugintest

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// Message makes a message from a payload and metadata as key, value, key, value.
func Message(payload string, metadata ...string) *service.Message {
	msg := service.NewMessage([]byte(payload))
	for i := 0; i < len(metadata); i += 2 {
		msg.MetaSetMut(metadata[i], metadata[i+1])
	}
	return msg
}

// Tombstone makes a message with a null value.
func Tombstone(metadata ...string) *service.Message {
	msg := Message("", metadata...)
	SetTombstone(msg)
	return msg
}

// Payloads returns each message's payload.
func Payloads(batch service.MessageBatch) []string {
	payloads := make([]string, len(batch))
	for i, msg := range batch {
		payloads[i] = string(Payload(msg))
	}
	return payloads
}

// FromKafka makes the batch look as the kafka input would deliver it: from
// partition 0 of "source", at offsets from 0, owned until ctx ends.
func FromKafka(ctx context.Context, onError fault.Policy, batch ...*service.Message) service.MessageBatch {
	delivery := record.NewDelivery(ctx, "source", 0, onError)
	owned := make(service.MessageBatch, len(batch))
	for i, msg := range batch {
		msg.MetaSetMut(record.MetaTopic, delivery.Topic)
		msg.MetaSetMut(record.MetaPartition, int64(delivery.Partition))
		msg.MetaSetMut(record.MetaOffset, int64(i))
		msg.MetaSetMut(record.MetaTimestamp, int64(1_700_000_000_000+i))
		owned[i] = Attach(delivery, msg, int64(i))
	}
	return owned
}

// Payload returns a message's bytes.
func Payload(msg *service.Message) []byte {
	payload, _ := msg.AsBytes() // never fails
	return payload
}

// SetTombstone makes a message's value null.
func SetTombstone(msg *service.Message) {
	msg.SetBytes(nil)
	msg.MetaSetMut(record.MetaTombstone, true)
	msg.MetaDelete(record.MetaSchema)
}

// Edit changes a message as a processor changes a record.
func Edit(msg *service.Message, edit func(*record.Record)) {
	editor := plugin.InPlace(func(_ context.Context, r *record.Record) error {
		edit(r)
		return nil
	})
	_, _ = plugin.AdaptProcessor("edit", editor, service.MockResources()).ProcessBatch(context.Background(), service.MessageBatch{msg}) // in place
}

// Batch returns messages as a Sink gets them.
func Batch(messages ...*service.Message) *plugin.Batch {
	records := make([]record.Record, len(messages))
	for i, msg := range messages {
		records[i] = *plugin.RecordOf(msg)
	}
	return plugin.NewBatch(records...)
}

// Attach returns msg as a part of a delivery, traceable to an offset.
func Attach(delivery *record.Delivery, msg *service.Message, offset int64) *service.Message {
	return msg.WithContext(plugin.NewMessage(&record.Record{Origin: record.Origin{Delivery: delivery, Offset: offset}}).Context())
}
