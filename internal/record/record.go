// Package record is the contract between nekton's components: how a Kafka
// record, its schema, its failures and its owner look as a Benthos message.
package record

import (
	"strconv"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// Metadata keys.
const (
	MetaKey       = "kafka_key" // absent for a null key
	MetaTopic     = "kafka_topic"
	MetaPartition = "kafka_partition"
	MetaOffset    = "kafka_offset"
	MetaTimestamp = "kafka_timestamp_ms"
	MetaTombstone = "kafka_tombstone_message"
	MetaSchema    = OwnPrefix + "schema"
	MetaKeySchema = OwnPrefix + "key_schema"

	// OwnPrefix starts every other key of ours, which keeps it out of headers.
	OwnPrefix = "nekton_"
)

// Reserved reports whether a metadata key is ours, and so not a header.
func Reserved(key string) bool {
	switch key {
	case MetaKey, MetaTopic, MetaPartition, MetaOffset, MetaTimestamp, MetaTombstone:
		return true
	}
	return strings.HasPrefix(key, OwnPrefix)
}

// Payload returns the message's bytes, which are read-only.
func Payload(msg *service.Message) []byte {
	payload, _ := msg.AsBytes() // never fails
	return payload
}

// IsTombstone reports whether the value is null. Copies blur nil and empty, so
// the flag decides, unless a later step gave the message a payload.
func IsTombstone(msg *service.Message) bool {
	if len(Payload(msg)) > 0 {
		return false
	}
	flag, _ := msg.MetaGetMut(MetaTombstone)
	return flag == true || flag == "true"
}

// SetTombstone makes the value null.
func SetTombstone(msg *service.Message) {
	Value.Set(msg, nil)
	Value.SetSchema(msg, nil)
}

// Topic returns the topic as later steps see it, or "" behind other inputs.
func Topic(msg *service.Message) string {
	topic, _ := msg.MetaGet(MetaTopic)
	return topic
}

// Number reads MetaPartition, MetaOffset or MetaTimestamp, in any of the types
// that inputs, Bloblang and YAML tests give them.
func Number(msg *service.Message, key string) (int64, bool) {
	value, ok := msg.MetaGetMut(key)
	if !ok {
		return 0, false
	}
	switch n := value.(type) {
	case int64:
		return n, true
	case float64:
		return int64(n), true
	}
	text, _ := msg.MetaGet(key)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}
