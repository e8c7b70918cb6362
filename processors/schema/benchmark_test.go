package schema

import (
	"encoding/json"
	"math/big"
	"testing"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/linkedin/goavro/v2"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

const orderEvent = `{"type":"record","name":"Event","fields":[
	{"name":"data","type":{"type":"record","name":"Order","fields":[
		{"name":"id","type":"long"},
		{"name":"customer","type":["null","string"]},
		{"name":"address","type":["null","string"]},
		{"name":"status","type":["null","string"]},
		{"name":"quantity","type":["null","int"]},
		{"name":"weight","type":["null","double"]},
		{"name":"total","type":["null",{"type":"bytes","logicalType":"decimal","precision":16,"scale":2}]},
		{"name":"ordered_at","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"due_date","type":{"type":"int","logicalType":"date"}},
		{"name":"note","type":["null","string"]}]}},
	{"name":"beforeData","type":"Order"},
	{"name":"headers","type":{"type":"record","name":"Headers","fields":[
		{"name":"operation","type":{"type":"enum","name":"Operation","symbols":["INSERT","UPDATE","DELETE","REFRESH"]}},
		{"name":"changeSequence","type":"string"},
		{"name":"timestamp","type":"string"},
		{"name":"transactionId","type":"string"},
		{"name":"changeMask","type":"bytes"}]}}]}`

// BenchmarkAvro compares the whole processor with two libraries that only decode
// into a map and marshal it.
func BenchmarkAvro(b *testing.B) {
	const batchSize = 500
	at := time.Date(2026, 1, 31, 10, 0, 0, 123456000, time.UTC)
	order := map[string]any{
		"id": int64(9007199254740993), "customer": "Acme Corporation", "address": "12 Harbour Street, Wellington", "status": "paid",
		"quantity": 3, "weight": 12.75, "total": big.NewRat(12050, 100), "ordered_at": at, "due_date": at, "note": nil,
	}
	parsed := parseAvro(b, orderEvent)
	data, err := avro.Marshal(parsed, map[string]any{"data": order, "beforeData": order, "headers": map[string]any{
		"operation": "UPDATE", "changeSequence": "20260131100001000000000000000000002", "timestamp": "2026-01-31T10:00:01.000",
		"transactionId": "000000000000000000000000000A1B2C", "changeMask": []byte{0x0b},
	}})
	require.NoError(b, err)

	w := newWorld(b, standin.Options{})
	event := standin.Frame(w.register("events", standin.Schema{Text: orderEvent}), data)
	processor := func(p *plugintest.Component, next func() *service.Message) func(*testing.B) {
		return func(b *testing.B) {
			batch := make(service.MessageBatch, batchSize)
			plugintest.PerCPUSecond(b, batchSize, func() {
				for i := range batch {
					batch[i] = next()
				}
				require.NoError(b, p.Process(batch...)[batchSize-1].GetError())
			})
		}
	}
	viaMap := func(decode func() (any, error)) func(*testing.B) {
		return func(b *testing.B) {
			plugintest.PerCPUSecond(b, 1, func() {
				value, err := decode()
				if err == nil {
					_, err = json.Marshal(value)
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
	codec, err := goavro.NewCodec(orderEvent)
	require.NoError(b, err)
	decode := w.processor("schema_decode", "")
	decoded := through(b, service.NewMessage(event), decode)

	b.Run("schema_decode", processor(decode, func() *service.Message { return service.NewMessage(event) }))
	b.Run("hamba_map", viaMap(func() (any, error) {
		var value map[string]any
		err := avro.Unmarshal(parsed, data, &value)
		return value, err
	}))
	b.Run("goavro_map", viaMap(func() (any, error) {
		value, _, err := codec.NativeFromBinary(data)
		return value, err
	}))
	b.Run("schema_encode", processor(w.processor("schema_encode", "subject: out"), decoded.Copy))
}
