package qlik

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func newExtract(t testing.TB, fields string) *plugintest.Component {
	return plugintest.Processor(t, "qlik_extract_new_record_state: {"+fields+"}")
}

func change(operation, data, before string) string {
	return fmt.Sprintf(`{"data":%s,"beforeData":%s,"headers":{"operation":%q,"changeSequence":"","timestamp":1000,"changeMask":null,"transactionLastEvent":true}}`, data, before, operation)
}

func enveloped(kind, message string) string {
	return fmt.Sprintf(`{"magic":"atMSG","type":%q,"headers":{"operation":"DELETE"},"messageSchemaId":null,"message":%s}`, kind, message)
}

func TestExtract(t *testing.T) {
	const (
		now, was  = `{"z":9007199254740993,"a":1.10,"n":null}`, `{"id":1}`
		tombstone = "tombstone"
		dropped   = "dropped"
	)
	for _, c := range []struct{ fields, event, want string }{
		{"", change("INSERT", now, "null"), now},
		{"", change("UPDATE", now, was), now},
		{"", change("REFRESH", now, "null"), now},
		{"", change("anything", now, was), now},
		{"", change("DELETE", now, "null"), tombstone},
		{"add_fields: [operation]", change("delete", "null", "null"), tombstone},
		{"delete_mode: SKIP", change("DELETE", now, was), dropped},
		{"delete_mode: skip", change("UPDATE", now, was), now},
		{"delete_mode: Soft", change("UPDATE", was, now), `{"id":1,"__deleted":"false"}`},
		{"delete_mode: soft", change("DELETE", "null", was), `{"id":1,"__deleted":"true"}`},
		{"delete_mode: soft", change("DELETE", was, "null"), `{"id":1,"__deleted":"true"}`},
		{"delete_mode: soft", change("DELETE", now, was), `{"id":1,"__deleted":"true"}`},
		{"delete_mode: soft", change("INSERT", "{ \r\n}", "null"), `{"__deleted":"false"}`},
		{"delete_mode: soft", change("INSERT", `{"__deleted":1,"\u005f_deleted":2,"__x":3}`, "null"), `{"__x":3,"__deleted":"false"}`},
		{"delete_mode: soft", change("INSERT", `{"_\u005fdeleted":1}`, "null"), `{"__deleted":"false"}`},
		{
			"add_fields: ['timestamp, changeSequence', changeMask, columnMask, transactionLastEvent, timestamp]", change("REFRESH", `{"__timestamp":0}`, "null"),
			`{"__timestamp":"1000","__changeSequence":"","__changeMask":null,"__columnMask":null,"__transactionLastEvent":"true"}`,
		},
		{"", enveloped("DT", change("INSERT", now, "null")), now},
		{"", enveloped("DT", change("DELETE", now, "null")), tombstone},
		{"", enveloped("MD", `{"schemaId":"1"}`), dropped},
		{"", enveloped("MD", `"AAEC"`), dropped},
		{"", "\xef\xbb\xbf" + change("INSERT", now, "null") + "\r\n", now},
		{"", `{"headers":{"operation":"INSERT"},"magic":"other","data":{}}`, "{}"},

		{"", `[1]`, "error: expected an object, found an array"},
		{"", `null`, "error: expected an object, found null"},
		{"", `{"data":{}}`, `error: expected a string in "headers.operation", found nothing`},
		{"", `{"data":{},"headers":{"operation":1}}`, `error: "headers.operation", found a number`},
		{"", change("INSERT", "null", was), `error: expected an object in "data", found null`},
		{"delete_mode: soft", change("DELETE", "null", "null"), `error: "beforeData" or "data"`},
		{"", enveloped("DT", `"AAEC"`), "error: is unsupported"},
		{"", enveloped("DT", "null"), `error: the envelope's "message", found null`},
	} {
		out := newExtract(t, c.fields).Process(plugintest.Message(c.event))
		wantErr, fails := strings.CutPrefix(c.want, "error: ")
		switch {
		case c.want == dropped:
			assert.Empty(t, out, c.event)
		case !assert.Len(t, out, 1, c.event):
		case fails:
			assert.ErrorContains(t, out[0].GetError(), wantErr, c.event)
		case c.want == tombstone:
			assert.True(t, plugin.RecordOf(out[0]).IsTombstone(), c.event)
		default:
			assert.Equal(t, c.want, string(plugintest.Payload(out[0])), c.event)
		}
	}
}

func TestExtractAppendsHeadersToTombstonesToo(t *testing.T) {
	p := newExtract(t, "add_headers: [timestamp, changeMask, columnMask, changeSequence]")
	for _, operation := range []string{"INSERT", "DELETE"} {
		out := p.One(plugintest.Message(change(operation, "{}", "null"), "__timestamp", "old", record.MetaKey, "k"))
		assert.Equal(t, []record.Header{
			{Key: "__timestamp", Value: []byte("old")}, {Key: "__timestamp", Value: []byte("1000")}, {Key: "__changeSequence", Value: []byte{}},
		}, plugin.RecordOf(out).Headers)
		assert.Equal(t, "k", string(plugin.RecordOf(out).Key))
	}
}

func TestExtractRefusesAnUnknownHeader(t *testing.T) {
	for _, fields := range []string{"add_fields: [Operation]", "add_headers: [externalSchemaId]"} {
		_, err := plugintest.TryProcessor(t, "qlik_extract_new_record_state: {"+fields+"}")
		assert.ErrorContains(t, err, "is not a Qlik header; names are case-sensitive")
	}
}

func TestExtractNarrowsTheSchema(t *testing.T) {
	const (
		fields = `"fields":[{"field":"data","type":"record","name":"Data","optional":true,"fields":[{"field":"day","type":"date"}]},` +
			`{"field":"beforeData","type":"record","optional":true,"fields":[{"field":"id","type":"int32"}]},` +
			`{"field":"headers","type":"record","fields":[{"field":"changeMask","type":"bytes"}]}]`
		added = `{"field":"__deleted","type":"string","optional":true},{"field":"__changeMask","type":"string","optional":true}]}`
	)
	bare, wrapped := `{"type":"record",`+fields+`}`, `{"type":"record","fields":[{"field":"message","type":"record",`+fields+`}]}`
	event := func(operation string) string {
		return `{"data":{"day":"2020-01-31"},"beforeData":{"id":1},"headers":{"operation":"` + operation + `","changeMask":"Cw=="}}`
	}
	p := newExtract(t, "delete_mode: soft, add_fields: [changeMask], add_headers: [changeMask]")
	for _, c := range []struct{ event, schema, want string }{
		{event("UPDATE"), bare, `{"type":"record","name":"Data","fields":[{"field":"day","type":"date"},` + added},
		{event("DELETE"), bare, `{"type":"record","fields":[{"field":"id","type":"int32"},` + added},
		{strings.Replace(enveloped("DT", event("DELETE")), "atMSG", "YXRNU0c=", 1), wrapped, `{"type":"record","fields":[{"field":"id","type":"int32"},` + added},
	} {
		out := p.One(plugintest.Message(c.event, record.MetaSchema, c.schema))
		assert.Contains(t, string(plugintest.Payload(out)), `"__changeMask":"0B"`)
		assert.Equal(t, []record.Header{{Key: "__changeMask", Value: []byte("0B")}}, plugin.RecordOf(out).Headers)
		got, _ := out.MetaGet(record.MetaSchema)
		assert.JSONEq(t, c.want, got)

		first, _ := record.Value.Schema(plugin.RecordOf(out))
		second, _ := record.Value.Schema(plugin.RecordOf(p.One(plugintest.Message(c.event, record.MetaSchema, c.schema))))
		assert.Same(t, first, second, "derived once")
	}

	for operation, schema := range map[string]string{"DELETE": bare, "UPDATE": `{"type":"string"}`} {
		_, kept := newExtract(t, "").One(plugintest.Message(event(operation), record.MetaSchema, schema)).MetaGet(record.MetaSchema)
		assert.False(t, kept, "a tombstone has no schema, and a stale one is dropped")
	}
}

func TestExtractKeepsAnyRow(t *testing.T) {
	p := newExtract(t, "delete_mode: soft, add_fields: [operation]")
	name := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"__deleted", "__operation", "data", "headers"}))
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.MapOf(name, rapid.String()).Draw(t, "row")
		text, err := json.MarshalIndent(row, "", rapid.SampledFrom([]string{"", "\t"}).Draw(t, "indent"))
		require.NoError(t, err)
		var got map[string]string
		require.NoError(t, json.Unmarshal(plugintest.Payload(p.One(plugintest.Message(change("UPDATE", string(text), "null")))), &got))
		row["__deleted"], row["__operation"] = "false", "UPDATE"
		require.Equal(t, row, got)
	})
}

func FuzzExtract(f *testing.F) {
	f.Add(change("DELETE", `{"__deleted":1}`, "null"))
	f.Add(enveloped("DT", change("INSERT", "{}", "{}")))
	f.Fuzz(func(t *testing.T, event string) {
		p := newExtract(t, "delete_mode: soft, add_fields: [operation, timestamp], add_headers: [changeMask]")
		for _, out := range p.Process(plugintest.Message(event)) {
			if out.GetError() != nil {
				require.Equal(t, event, string(plugintest.Payload(out)))
			} else {
				require.True(t, json.Valid(plugintest.Payload(out)))
			}
		}
	})
}
