package plugin

import (
	"context"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// edit changes a message as a processor changes a record.
func edit(msg *service.Message, change func(*record.Record)) {
	before := RecordOf(msg)
	after := before.Copy()
	change(after)
	writeChanges(msg, before, after)
}

func TestNullAndEmptySurviveCopies(t *testing.T) {
	for _, part := range []record.Part{record.Value, record.Key} {
		for _, data := range [][]byte{nil, {}, []byte("null"), {0xFF}} {
			for _, before := range [][]byte{nil, {}, []byte("before")} {
				msg := service.NewMessage(nil)
				edit(msg, func(r *record.Record) { part.Set(r, before, nil) })
				edit(msg, func(r *record.Record) { part.Set(r, data, nil) })
				assert.Equal(t, data, part.Get(RecordOf(msg.DeepCopy())), "%s %q", part, data)
			}
		}
	}
}

func TestAPayloadOutranksAStaleTombstoneFlag(t *testing.T) {
	msg := NewMessage(&record.Record{})
	require.True(t, RecordOf(msg).IsTombstone())
	msg.SetStructured(map[string]any{"a": 1})
	assert.False(t, RecordOf(msg).IsTombstone())
}

func anyRecord(t *rapid.T) *record.Record {
	data := rapid.SampledFrom([][]byte{nil, {}, []byte("1"), []byte("null"), {0xFF}})
	schemas := rapid.SampledFrom([]*schema.Schema{nil, {Kind: schema.Date}, {Kind: schema.String}})
	names := rapid.SampledFrom([]string{"a", "b", "", record.MetaKey, record.MetaSchema, metaHeaders, "kafka_other"})
	r := &record.Record{
		Key: data.Draw(t, "key"), Value: data.Draw(t, "value"), Topic: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "topic"),
		KeySchema: schemas.Draw(t, "key schema"), ValueSchema: schemas.Draw(t, "value schema"),
		Partition: 1, Offset: 2, Timestamp: 3,
	}
	for range rapid.IntRange(0, 20).Draw(t, "headers") {
		r.AddHeaders(record.Header{Key: names.Draw(t, "name"), Value: data.Draw(t, "header")})
	}
	if rapid.Bool().Draw(t, "meta") {
		r.SetMeta(record.Meta{Name: "nekton_rule_index", Value: rapid.Int64Range(0, 2).Draw(t, "rule")})
	}
	return r
}

// replacer gives the same results for any record.
type replacer []*record.Record

func (results replacer) Process(_ context.Context, r *record.Record, out []*record.Record) ([]*record.Record, error) {
	for _, result := range results {
		result = result.Copy()
		result.Message = r.Message
		out = append(out, result)
	}
	return out, nil
}

func TestWhatAProcessorMakesReachesTheNextComponentExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		results := rapid.SliceOfN(rapid.Custom(anyRecord), 1, 4).Draw(t, "results")
		batches, err := AdaptProcessor("replacer", replacer(results), service.MockResources()).
			ProcessBatch(context.Background(), service.MessageBatch{NewMessage(anyRecord(t))})
		require.NoError(t, err)
		require.Len(t, batches[0], len(results))
		for i, msg := range batches[0] {
			got := RecordOf(msg)
			got.Message = nil
			require.Equal(t, results[i], got)
			msg.MetaSetMut("later", "must not reach the others")
		}
	})
}

func TestHeadersFollowMetadata(t *testing.T) {
	header := func(key string, value []byte) record.Header { return record.Header{Key: key, Value: value} }
	msg := NewMessage(&record.Record{Headers: []record.Header{header("a", []byte("1")), header("gone", nil), header("b", nil), header("a", []byte("2"))}})
	msg.MetaSetMut("a", 3)
	msg.MetaDelete("gone")
	msg.MetaSetMut("z", "last")
	msg.MetaSetMut("c", []byte{0})
	msg.MetaSetMut(record.OwnPrefix+"rule", "ours")
	want := []record.Header{header("a", []byte("3")), header("b", nil), header("c", []byte{0}), header("z", []byte("last"))}
	assert.Equal(t, want, RecordOf(msg).Headers)
}

func TestSchemaIsReadFromAValueTextOrAMap(t *testing.T) {
	want := &schema.Schema{Kind: schema.Date, Optional: true}
	for _, value := range []any{want, `{"type":"date","optional":true}`, map[string]any{"type": "DATE", "optional": true}} {
		msg := service.NewMessage(nil)
		msg.MetaSetMut(record.MetaSchema, value)
		got, err := record.Value.Schema(RecordOf(msg))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	msg := service.NewMessage(nil)
	msg.MetaSetMut(record.MetaKeySchema, `{"type":"day"}`)
	_, err := record.Key.Schema(RecordOf(msg))
	assert.ErrorContains(t, err, `metadata nekton_key_schema is not a schema: unknown type "day"`)
}
