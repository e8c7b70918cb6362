package qlik

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

const nameHeldBack = " (log level debug shows the error, which may quote the record)"

func masked(operation, data, before, masks string) string {
	return fmt.Sprintf(`{"data":%s,"beforeData":%s,"headers":{"operation":%q,%s}}`, data, before, operation, masks)
}

// outcome gives each result's row, or a tombstone's deleted key, or its error.
func outcome(batch service.MessageBatch) string {
	var parts []string
	for _, msg := range batch {
		switch rec := plugin.RecordOf(msg); {
		case rec.Err != nil:
			parts = append(parts, rec.Err.Error())
		case rec.IsTombstone():
			parts = append(parts, "delete"+rec.MetaText(record.MetaDeletedKey))
		default:
			parts = append(parts, string(rec.Value))
		}
	}
	return strings.Join(parts, " ")
}

func TestChangesThatAreNotPlainUpserts(t *testing.T) {
	const split, refused = "key_changes: split, primary_keys: [a, b]", "qlik_extract_new_record_state: "
	moved := change("UPDATE", `{"a":1,"b":3,"v":"new"}`, `{"a":1,"b":2,"v":"old"}`)
	partial := masked("UPDATE", `{"a":1,"b":3,"v":null}`, `{"a":1,"b":2,"v":null}`, `"columnMask":"0003"`)
	for _, c := range []struct{ fields, event, want string }{
		{"primary_keys: [a, b]", moved, `{"a":1,"b":3,"v":"new"}`},
		{split, moved, `delete{"a":1,"b":2} {"a":1,"b":3,"v":"new"}`},
		{split + ", delete_mode: skip", moved, `{"a":1,"b":3,"v":"new"}`},
		{split + ", delete_mode: soft, add_fields: [operation]", moved,
			`{"a":1,"b":2,"v":"old","__deleted":"true","__operation":"DELETE"} {"a":1,"b":3,"v":"new","__deleted":"false","__operation":"INSERT"}`},
		{split, change("UPDATE", `{"a":10,"b":"x"}`, `{"a":10.0,"b":"\u0078"}`), `{"a":10,"b":"x"}`},
		{split, change("UPDATE", `{"a":1,"b":2}`, `{"a":null,"b":null}`), `{"a":1,"b":2}`},
		{split, change("UPDATE", `{"a":1,"b":3}`, `{"b":2}`), `delete{"a":1,"b":2} {"a":1,"b":3}`},
		{split, masked("UPDATE", `{"a":1,"b":2}`, `{"a":1,"b":null}`, `"changeMask":"02"`), `delete{"a":1,"b":null} {"a":1,"b":2}`},
		{split, change("UPDATE", `{"A":1}`, `{"A":2}`), refused + `primary key "a" is not a column of the row; names are case-sensitive`},
		{"key_changes: split", moved, refused + "key_changes is split, and the key columns are unknown; put qlik_decode first, or set primary_keys"},
		{"primary_keys: [b]", change("DELETE", `{"a":1,"b":2}`, "null"), `delete{"b":2}`},
		{"", change("DELETE", `{"a":1,"b":2}`, "null"), `delete`},

		{"", partial, `{"a":1,"b":3,"v":null}`},
		{"", masked("UPDATE", `{"a":1}`, "null", `"columnMask":"zz"`), `{"a":1}`},
		{"uncaptured: omit", masked("UPDATE", `{"a":1}`, "null", `"columnMask":"zz"`), refused + `expected hexadecimal text in "headers.columnMask"`},
		{"uncaptured: omit", partial, `{"a":1,"b":3}`},
		{"uncaptured: omit", masked("UPDATE", `{"a":"x,y,z","b":null}`, "null", `"columnMask":"03"`), `{"a":"x,y,z","b":null}`},
		{"uncaptured: omit, delete_mode: soft", masked("DELETE", `{"a":1,"v":null}`, "null", `"columnMask":"01"`), `{"a":1,"__deleted":"true"}`},
		{"uncaptured: fail, delete_mode: soft", masked("DELETE", `{"a":1,"v":null}`, "null", `"columnMask":"01"`), `{"a":1,"v":null,"__deleted":"true"}`},
		{"uncaptured: fail", partial, refused + `column #3 was not captured, so its null is not a value; have the source log whole rows` + nameHeldBack},
		{"uncaptured: omit, primary_keys: [a]", masked("UPDATE", `{"a":null,"b":5}`, `{"a":1,"b":4}`, `"columnMask":"02"`), `{"a":1,"b":5}`},
	} {
		assert.Equal(t, c.want, outcome(newExtract(t, c.fields).Process(plugintest.Message(c.event))), "%s: %s", c.fields, c.event)
	}

	p := newExtract(t, "primary_keys: [a, b]")
	p.Process(plugintest.Message(partial), plugintest.Message(partial))
	assert.Equal(t, 1, strings.Count(p.Log.String(), "Set key_changes: split"))
	assert.Equal(t, 1, strings.Count(p.Log.String(), "was not captured"))

	p = newExtract(t, "uncaptured: omit, "+split)
	assert.Equal(t, []string{"", `{"a":1,"b":3}`}, plugintest.Payloads(p.Process(plugintest.Message(partial))))
	assert.Contains(t, p.Log.String(), "column #3 was not captured, so the new row lacks it")

	p = newExtract(t, "")
	p.Process(plugintest.Message(partial))
	assert.Contains(t, p.Log.String(), "was not captured")
}

func TestTheKafkaKeysOfASplit(t *testing.T) {
	for key, want := range map[string][]string{
		"":                  {"", ""},
		`{"id":2,"x":true}`: {`{"id":1,"x":true}`, `{"id":2,"x":true}`},
		`{"id":"1"}`:        {`{"id":"1"}`, `{"id":"2"}`},
		`2`:                 {`2`, `2`},
	} {
		msg := plugintest.Message(change("UPDATE", `{"id":2}`, `{"id":1}`))
		if key != "" {
			msg.MetaSetMut(record.MetaKey, key)
		}
		p := newExtract(t, "key_changes: split, primary_keys: [id]")
		out := p.Process(plugintest.FromKafka(t.Context(), fault.Stop, msg)...)
		require.Len(t, out, 2)
		deletion, insertion := plugin.RecordOf(out[0]), plugin.RecordOf(out[1])
		assert.Equal(t, want, []string{string(deletion.Key), string(insertion.Key)})
		assert.Equal(t, key == "", deletion.Key == nil && insertion.Key == nil)
		assert.Equal(t, key == "2", strings.Contains(p.Log.String(), "both keep that key"))
		assert.Equal(t, deletion.Origin, insertion.Origin)
		assert.Empty(t, insertion.MetaText(record.MetaDeletedKey))
		keys, _ := deletion.PrimaryKeys()
		assert.Equal(t, []string{"id"}, keys)
	}
}
