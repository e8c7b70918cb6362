package connect

import (
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

const (
	created = `{"before":null,"after":{"id":1,"status":"paid"},"source":{"table":"orders","ts_ms":5},"op":"c","ts_ms":6}`
	deleted = `{"before":{"id":1},"after":null,"source":{"table":"orders","ts_ms":7},"op":"d","ts_ms":8}`
)

func unwrapping(t *testing.T, settings string) *plugintest.Component {
	return transform(t, "extract_new_record_state: {"+settings+"}")
}

func TestDeletesAndTombstones(t *testing.T) {
	const tombstone, rewritten = "", `{"id":1,"__deleted":"true"}`
	for settings, want := range map[string][]string{
		``:                                     {tombstone},
		`delete_tombstone_handling_mode: drop`: {},
		`delete_tombstone_handling_mode: rewrite`:                      {rewritten},
		`delete_tombstone_handling_mode: rewrite-with-tombstone`:       {rewritten, tombstone},
		`delete_tombstone_handling_mode: drop, drop_tombstones: false`: {},
		`drop_tombstones: false`:                                       {tombstone},
		`drop_tombstones: true`:                                        {},
		`delete_handling_mode: rewrite`:                                {rewritten},
		`delete_handling_mode: none, drop_tombstones: false`:           {tombstone, tombstone},
	} {
		out := unwrapping(t, settings).Process(message(deleted, ""), message("", ""))
		assert.Equal(t, want, plugintest.Payloads(out), settings)
		for _, msg := range out {
			require.NoError(t, msg.GetError())
			assert.Equal(t, len(plugintest.Payload(msg)) == 0, plugin.RecordOf(msg).IsTombstone(), settings)
		}
	}
}

func TestFactsAboutAnEvent(t *testing.T) {
	out := unwrapping(t, `add_fields: ["op, table", "source.ts_ms:at", ts_ms, id], add_headers: [op, source.table], add_headers_prefix: "", route_by_field: status`).
		One(message(created, ""))
	require.NoError(t, out.GetError())
	assert.Equal(t, `{"id":1,"status":"paid","__op":"c","__table":"orders","__at":5,"__ts_ms":6,"__id":null}`, string(plugintest.Payload(out)))
	assert.Equal(t, "op=c source_table=orders", headersOf(out))
	assert.Equal(t, "paid", plugin.RecordOf(out).Topic)
}

func TestTheRowKeepsItsSchema(t *testing.T) {
	envelope := `{"type":"record","name":"shop.Envelope","fields":[` +
		field("after", "record", optional, `"name":"shop.Value","fields":[`+id+`,`+status+`]`) + `,` + field("op", "string") + `]}`
	msg := message(created, envelope)
	plugintest.Edit(msg, func(r *record.Record) {
		r.AddHeaders([]record.Header{{Key: "unchanged", Value: []byte(`["id","status"]`)}}...)
	})
	out := unwrapping(t, `add_fields: [op], drop_fields_header_name: unchanged`).One(msg)
	require.NoError(t, out.GetError())
	assert.Equal(t, `{"id":1,"__op":"c"}`, string(plugintest.Payload(out)), "the required column stays")
	assert.JSONEq(t, `{"type":"record","name":"shop.Value","fields":[`+id+`,`+field("__op", "string", optional)+`]}`, typesOf(t, record.Value, out))
}

func TestWhatIsNoEventPasses(t *testing.T) {
	for value, settings := range map[string]string{`{"ts_ms":1}`: "", `"text"`: "", `[1]`: "", created: "compat: true",
		deleted: "read_as: bytes", `{no JSON`: "read_as: string", `{"op":"t","id":1}`: ""} {
		out := unwrapping(t, settings).One(message(value, ""))
		require.NoError(t, out.GetError())
		assert.Equal(t, value, string(plugintest.Payload(out)))
	}
}

func TestATruncationIsDroppedAloud(t *testing.T) {
	p := unwrapping(t, "")
	assert.Empty(t, p.Process(message(`{"source":{"db":"zoo","table":"feed"},"op":"t","ts_ms":5}`, ""),
		message(`{"before":null,"after":null,"source":{"db":"zoo","table":"feed"},"op":"t"}`, "")))
	assert.Equal(t, 1, strings.Count(p.Log.String(), "zoo.feed"))
}

func TestUnavailableColumns(t *testing.T) {
	const row = `{"id":1,"notes":"__debezium_unavailable_value"}`
	update := func() *service.Message { return message(`{"after":`+row+`,"op":"u"}`, "") }

	p := unwrapping(t, "")
	assert.Equal(t, []string{row, row}, plugintest.Payloads(p.Process(update(), update())))
	assert.Equal(t, 1, strings.Count(p.Log.String(), "Column #2 of"))
	require.ErrorContains(t, unwrapping(t, "on_unavailable: fail").One(update()).GetError(), "column #2 holds")

	p = unwrapping(t, "on_unavailable: omit")
	assert.Equal(t, []string{`{"id":1}`}, plugintest.Payloads(p.Process(update())))
	moved := message(`{"after":`+row+`,"op":"c"}`, "")
	moved.MetaSetMut("__debezium.oldkey", `{"id":0}`)
	assert.Equal(t, []string{`{"id":1}`}, plugintest.Payloads(p.Process(moved)))
	assert.Contains(t, p.Log.String(), "has a new key, and lacks column #2")
}
