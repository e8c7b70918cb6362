package record

import (
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/schema"
)

func TestNullAndEmptySurviveCopies(t *testing.T) {
	for _, part := range []Part{Value, Key} {
		for _, data := range [][]byte{nil, {}, []byte("null"), {0xFF}} {
			for _, before := range [][]byte{nil, []byte("before")} {
				msg := service.NewMessage(nil)
				part.Set(msg, before)
				part.Set(msg, data)
				assert.Equal(t, data, part.Get(msg.DeepCopy()), "%s %q", part, data)
			}
		}
	}
}

func TestAPayloadOutranksAStaleTombstoneFlag(t *testing.T) {
	msg := service.NewMessage(nil)
	SetTombstone(msg)
	msg.SetStructured(map[string]any{"a": 1})
	assert.False(t, IsTombstone(msg))
}

func TestHeadersRoundTrip(t *testing.T) {
	header := rapid.Custom(func(t *rapid.T) Header {
		return Header{
			Key:   rapid.SampledFrom([]string{"a", "b", "", MetaKey, MetaSchema, metaHeaders, "kafka_other"}).Draw(t, "key"),
			Value: rapid.SampledFrom([][]byte{nil, {}, []byte("1"), []byte("null"), {0xFF}}).Draw(t, "value"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		headers := rapid.SliceOfN(header, 1, 8).Draw(t, "headers")
		split := rapid.IntRange(0, len(headers)).Draw(t, "split")
		msg := service.NewMessage(nil)
		Key.Set(msg, []byte("ours"))
		SetHeaders(msg, []Header{{"stale", nil}})
		SetHeaders(msg, headers[:split:split])
		AddHeaders(msg, headers[split:]...)
		require.Equal(t, headers, Headers(msg.DeepCopy()))
		require.Equal(t, []byte("ours"), Key.Get(msg))
	})
}

func TestHeadersFollowMetadata(t *testing.T) {
	msg := service.NewMessage(nil)
	InitHeaders(msg, []Header{{"a", []byte("1")}, {"gone", nil}, {"b", nil}, {"a", []byte("2")}})
	msg.MetaSetMut("a", 3)
	msg.MetaDelete("gone")
	msg.MetaSetMut("z", "last")
	msg.MetaSetMut("c", []byte{0})
	msg.MetaSetMut(OwnPrefix+"rule", "ours")
	assert.Equal(t, []Header{{"a", []byte("3")}, {"b", nil}, {"c", []byte{0}}, {"z", []byte("last")}}, Headers(msg))
}

func TestSchemaIsReadFromAValueTextOrAMap(t *testing.T) {
	want := &schema.Schema{Kind: schema.Date, Optional: true}
	for _, value := range []any{want, `{"type":"date","optional":true}`, map[string]any{"type": "DATE", "optional": true}} {
		msg := service.NewMessage(nil)
		msg.MetaSetMut(MetaSchema, value)
		got, err := Value.Schema(msg)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	msg := service.NewMessage(nil)
	msg.MetaSetMut(MetaKeySchema, `{"type":"day"}`)
	_, err := Key.Schema(msg)
	assert.ErrorContains(t, err, `metadata nekton_key_schema is not a schema: unknown type "day"`)
}
