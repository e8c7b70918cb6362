package cdc

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// parsed is a DDL or DML record, as another JSON library reads it.
type parsed struct {
	Table, Schema string
	Op            string   `json:"op_type"`
	Keys          []string `json:"primary_keys"`
	Change        json.RawMessage
	columns       []string // name:type
}

func parse(t require.TestingT, msg *service.Message) (p parsed) {
	require.NoError(t, json.Unmarshal(plugintest.Payload(msg), &p))
	var avro struct {
		Fields []struct {
			Name string
			Type [2]string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(p.Schema), &avro))
	for _, field := range avro.Fields {
		p.columns = append(p.columns, field.Name+":"+field.Type[1])
	}
	return p
}

// example is an event and its records, each as "op table [keys] [name:type] change",
// or else a part of its error.
type example struct {
	fields, event string
	metadata      []string
	want          []string
	fails         string
}

func run(t *testing.T, format string, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			p := plugintest.Processor(t, fmt.Sprintf("cdc_normalize: {format: %s, %s}", format, e.fields))
			out := p.Process(plugintest.Message(e.event, append([]string{record.MetaTopic, "topic"}, e.metadata...)...))
			if e.fails != "" {
				require.Equal(t, []string{e.event}, plugintest.Payloads(out))
				require.ErrorContains(t, out[0].GetError(), e.fails)
				assert.NotContains(t, out[0].GetError().Error(), "private")
				return
			}
			var got []string
			for _, msg := range out {
				require.NoError(t, msg.GetError())
				r := parse(t, msg)
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %v %v %s", r.Op, r.Table, r.Keys, r.columns, r.Change)))
				_, typed := msg.MetaGetMut(record.MetaSchema)
				assert.False(t, typed, "the event's schema does not describe the record")
			}
			assert.Equal(t, e.want, got)
		})
	}
}

func qlikEvent(operation, data, before, mask string) string {
	return fmt.Sprintf(`{"data":%s,"beforeData":%s,"headers":{"operation":%q,"columnMask":%s}}`, data, before, operation, mask)
}

func TestQlik(t *testing.T) {
	const byID = "primary_keys: [id]"
	insert, metadata := qlikEvent("INSERT", `{"id":1}`, "null", "null"), `{"lineage":{"schema":"HR","table":"STAFF"},"tableStructure":{"tableColumns":{"id":{"ordinal":1}}}}`
	named := `{"schema":"HR","table":"STAFF",` + insert[1:]
	inserted := func(table string) []string { return []string{`I ` + table + ` [id] [id:string] {"id":"1"}`} }
	run(t, "QLIK", map[string]example{
		"table from the topic":  {fields: byID, event: insert, want: inserted("topic")},
		"table from the event":  {fields: byID, event: named, want: inserted("HR.STAFF")},
		"table from the config": {fields: byID + `, table: "x.${! @kafka_topic }"`, event: named, want: inserted("x.topic")},
		"no table":              {fields: byID, event: insert, metadata: []string{record.MetaTopic, ""}, fails: "set table"},
		"envelope":              {fields: byID, event: `{"magic":"atMSG","type":"DT","message":` + named + `}`, want: inserted("HR.STAFF")},
		"metadata":              {event: `{"magic":"atMSG","type":"MD","message":` + metadata + `}`, want: []string{"HR.STAFF [] [id:string]"}},
		"bare metadata":         {event: metadata, want: []string{"HR.STAFF [] [id:string]"}},
		"key from Kafka":        {event: insert, metadata: []string{record.MetaKey, `{"id":1}`}, want: inserted("topic")},
		"key named twice":       {fields: `primary_keys: ["id, id"]`, event: insert, want: inserted("topic")},
		"text as Kafka key":     {event: insert, metadata: []string{record.MetaKey, `private`}, fails: "set primary_keys"},
		"no Kafka key":          {event: insert, fails: "set primary_keys"},
		"missing key":           {fields: "primary_keys: [ID]", event: insert, fails: `primary key "ID" is missing (columns: id)`},
		"null key":              {fields: byID, event: qlikEvent("UPDATE", `{"id":null}`, `{"id":1}`, "null"), fails: `primary key "id" is null`},
		"no row":                {fields: byID, event: qlikEvent("UPDATE", "null", `{"id":1}`, `"01"`), fails: "lacks its new values"},
		"refresh":               {fields: byID, event: qlikEvent("refresh", `{"id":1}`, "null", `""`), want: inserted("topic")},
		"delete in data":        {fields: byID, event: qlikEvent("DELETE", `{"id":1,"a":2}`, "null", "null"), want: []string{`D topic [id] [id:string] {"id":"1"}`}},
		"delete in beforeData":  {fields: byID, event: qlikEvent("DELETE", "null", `{"id":1}`, "null"), want: []string{`D topic [id] [id:string] {"id":"1"}`}},
		"delete with an empty beforeData": {fields: byID, event: qlikEvent("DELETE", `{"id":1}`, `{"id":null}`, "null"),
			want: []string{`D topic [id] [id:string] {"id":"1"}`}},
		"mask": {fields: byID, event: qlikEvent("UPDATE", `{"id":1,"a":null,"b":null,"c":"x"}`, "null", `"0B"`),
			want: []string{`U topic [id] [id:string a:string c:string] {"id":"1","a":null,"c":"x"}`}},
		"wide mask": {fields: byID, event: qlikEvent("UPDATE", `{"id":1,"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":9}`, "null", `"000201"`),
			want: []string{`U topic [id] [id:string i:string] {"id":"1","i":"9"}`}},
		"masked key": {fields: byID, event: qlikEvent("UPDATE", `{"id":null,"a":2}`, `{"id":1,"a":1}`, `"02"`),
			want: []string{`U topic [id] [a:string id:string] {"a":"2","id":"1"}`}},
		"Avro mask": {fields: byID, event: qlikEvent("UPDATE", `{"a":null,"id":1}`, "null", `"AQ=="`), metadata: []string{record.MetaSchema, `{"type":"record","fields":[
			{"field":"data","type":"record","fields":[{"field":"id","type":"int32"},{"field":"a","type":"string","optional":true}]},
			{"field":"headers","type":"record","fields":[{"field":"columnMask","type":"bytes"}]}]}`},
			want: []string{`U topic [id] [id:int] {"id":1}`}},
		"bad mask": {fields: byID, event: qlikEvent("UPDATE", `{"id":1}`, "null", `"private"`), fails: "columnMask"},
		"key change": {fields: "primary_keys: [id, n]", event: qlikEvent("UPDATE", `{"id":2,"n":0,"a":"x"}`, `{"id":1,"n":0,"a":"w"}`, `"07"`),
			want: []string{`D topic [id n] [id:string n:string] {"id":"1","n":"0"}`, `I topic [id n] [id:string n:string a:string] {"id":"2","n":"0","a":"x"}`}},
		"the same key, spelled otherwise": {fields: byID + ", column_types: {id: long}", event: qlikEvent("UPDATE", `{"id":1}`, `{"id":"1.0"}`, "null"),
			want: []string{`U topic [id] [id:long] {"id":1}`}},
		"key change that would lose a column": {fields: byID, event: qlikEvent("UPDATE", `{"id":2,"a":null}`, `{"id":1,"a":null}`, `"01"`), fails: `column #2 was not captured`},
		"key change that may": {fields: byID + ", allow_incomplete_key_changes: true", event: qlikEvent("UPDATE", `{"id":2,"a":null}`, `{"id":1,"a":null}`, `"01"`),
			want: []string{`D topic [id] [id:string] {"id":"1"}`, `I topic [id] [id:string] {"id":"2"}`}},
	})
}

func TestDebezium(t *testing.T) {
	event := func(op, before, after string) string {
		return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"db":"shop","table":"orders"},"op":%q}`, before, after, op)
	}
	key := []string{record.MetaKey, `{"id":1}`}
	const row = `"type":"struct","optional":true,"fields":[{"field":"id","type":"int64"},{"field":"day","type":"int32","name":"io.debezium.time.Date"},` +
		`{"field":"sum","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},{"field":"blob","type":"bytes"}]`
	wrapped := func(payload string) string {
		return `{"schema":{"type":"struct","fields":[{"field":"before",` + row + `},{"field":"after",` + row + `},{"field":"op","type":"string"}]},"payload":` + payload + `}`
	}
	wrappedKey := []string{record.MetaKey, `{"schema":{"type":"struct","fields":[{"field":"id","type":"int64"}]},"payload":{"id":1}}`}
	const toasted = `{"id":1,"a":"__debezium_unavailable_value","b":[ "__debezium_unavailable_value" ]}`
	one := func(op string) []string { return []string{op + ` shop.orders [id] [id:string] {"id":"1"}`} }
	run(t, "debezium", map[string]example{
		"create":             {event: event("c", "null", `{"id":1}`), metadata: key, want: one("I")},
		"snapshot":           {event: event("r", "null", `{"id":1}`), metadata: key, want: one("I")},
		"delete":             {event: event("d", `{"id":1,"a":null}`, "null"), metadata: key, want: one("D")},
		"delete without row": {event: event("d", "null", "null"), metadata: key, want: one("D")},
		"unchanged columns":  {event: event("u", "null", toasted), metadata: key, want: one("U")},
		"own placeholder":    {fields: "unavailable_value: same", event: event("u", "null", `{"id":1,"a":"same"}`), metadata: key, want: one("U")},
		"schema before db": {event: `{"after":{"id":1},"source":{"db":"d","schema":"s","table":"t"},"op":"c"}`, metadata: key,
			want: []string{`I s.t [id] [id:string] {"id":"1"}`}},
		"Connect schema": {event: wrapped(`{"before":null,"after":{"id":1,"day":18292,"sum":"BNI=","blob":"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="},"op":"u"}`), metadata: wrappedKey,
			want: []string{`U topic [id] [id:long day:int sum:bytes] {"id":1,"day":18292,"sum":"BNI="}`}},
		"wrapped tombstone":    {event: `{"schema":null,"payload":null}`},
		"null":                 {event: `null`},
		"message":              {event: `{"op":"m","message":{}}`},
		"truncate":             {event: event("t", "null", "null"), fails: `"shop.orders" was truncated`},
		"skipped truncate":     {fields: "skip_truncates: true", event: event("t", "null", "null")},
		"heartbeat":            {event: `{"ts_ms":1}`},
		"transaction begins":   {event: `{"status":"BEGIN","id":"8:12","ts_ms":1,"event_count":null,"data_collections":null}`},
		"transaction ends":     {event: `{"status":"END","id":"8:12","event_count":1,"data_collections":[]}`},
		"row like a heartbeat": {event: `{"id":1,"ts_ms":1}`, fails: "not a Debezium change event"},
		"row like a marker":    {event: `{"status":"END","id":"8","ts_ms":1,"total":2}`, fails: "not a Debezium change event"},
		"unchanged UUIDs":      {event: event("u", "null", `{"id":1,"a":["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]}`), metadata: key, want: one("U")},
		"placeholder in hex": {fields: `unavailable_value: "hex:001fFF"`, metadata: key, want: one("U"),
			event: event("u", "null", `{"id":1,"a":"\u0000\u001F\ufffd","b":"AB//","c":[0, 31, -1],"d":["6065fe09-fd85-383e-8908-d49f784cae8a"]}`)},
		"unchanged dates": {fields: "unavailable_value: ab", event: event("u", "null", `{"id":1,"a":["1970-04-08","1970-04-09"]}`), metadata: key, want: one("U")},
		"with its database": {fields: "include_database: true", event: `{"after":{"id":1},"source":{"db":"d","schema":"s","table":"t"},"op":"c"}`, metadata: key,
			want: []string{`I d.s.t [id] [id:string] {"id":"1"}`}},
		"schema change with its database": {fields: "include_database: true", event: `{"tableChanges":[{"type":"CREATE","id":"\"d\".\"s\".\"t\""}]}`, want: []string{"d.s.t [] []"}},
		"new key":                         {event: event("c", "null", `{"id":1}`), metadata: append([]string{"__debezium.oldkey", `{"id":0}`}, key...), want: one("I")},
		"new key with a placeholder":      {event: event("c", "null", toasted), metadata: append([]string{"__debezium.oldkey", `{"id":0}`}, key...), fails: `column #2 was not captured`},
		"before fills in for a new key": {fields: "primary_keys: [id]", event: event("u", `{"id":0,"a":"x","b":[1]}`, toasted),
			want: []string{`D shop.orders [id] [id:string] {"id":"0"}`, `I shop.orders [id] [id:string a:string b:string] {"id":"1","a":"x","b":"[1]"}`}},
		"schema change": {event: `{"ddl":"","tableChanges":[{"type":"DROP","id":"\"d\".\"old\""},{"type":"CREATE","id":"\"d\".\"s\".\"t\"","table":{"columns":[{"name":"id"}]}}]}`,
			want: []string{"s.t [] [id:string]"}},
	})
}

func TestGoldenGate(t *testing.T) {
	event := func(op, images string) string {
		return fmt.Sprintf(`{"table":"DB.HR.STAFF","op_type":%q,"pos":"1","primary_keys":["ID"],%s}`, op, images)
	}
	one := func(op string) []string { return []string{op + ` DB.HR.STAFF [ID] [ID:string] {"ID":"1"}`} }
	run(t, "goldengate", map[string]example{
		"insert": {event: event("I", `"after":{"ID":1}`), want: one("I")},
		"delete": {event: event("D", `"before":{"ID":1,"A":2}`), want: one("D")},
		"update": {event: event("U", `"before":{"ID":1,"A":1,"B":1},"after":{"A":null}`), want: []string{`U DB.HR.STAFF [ID] [A:string ID:string] {"A":null,"ID":"1"}`}},
		"key change": {event: event("U", `"before":{"ID":1,"A":1,"B":1},"after":{"ID":2,"A":null}`),
			want: append(one("D"), `I DB.HR.STAFF [ID] [ID:string A:string B:string] {"ID":"2","A":null,"B":"1"}`)},
		"missing columns": {event: event("U", `"after":{"ID":1,"ID_isMissing":false,"A":null,"A_isMissing":true,"B":null,"B_isMissing":false,"C_isMissing":true}`),
			want: []string{`U DB.HR.STAFF [ID] [ID:string B:string C_isMissing:string] {"ID":"1","B":null,"C_isMissing":"true"}`}},
		"missing from a key change": {event: event("U", `"before":{"ID":1,"A":null,"A_isMissing":true},"after":{"ID":2,"A":null,"A_isMissing":true}`), fails: "was not captured"},
		"missing, but known from before": {event: event("U", `"before":{"ID":1,"A":null,"A_isMissing":false},"after":{"ID":2,"A":null,"A_isMissing":true}`),
			want: append(one("D"), `I DB.HR.STAFF [ID] [ID:string A:string] {"ID":"2","A":null}`)},
		"configured keys":  {fields: "primary_keys: [A]", event: event("I", `"after":{"A":1}`), want: []string{`I DB.HR.STAFF [A] [A:string] {"A":"1"}`}},
		"no keys":          {event: `{"table":"T","op_type":"I","after":{"ID":1}}`, fails: "set primary_keys"},
		"own op_types":     {fields: "op_types: {delete: del}", event: event("DEL", `"before":{"ID":1}`), want: one("D")},
		"unknown op_type":  {event: event("X", `"after":{"ID":1}`), fails: "not a GoldenGate event"},
		"truncate":         {event: `{"table":"T","op_type":"T"}`, fails: "set skip_truncates"},
		"a row of no kind": {event: event("I", `"after":"private"`), fails: `in "after": expected an object`},
	})
}

func TestTypes(t *testing.T) {
	examples := map[string]example{}
	for _, test := range []struct{ configured, declared, value, kind, want string }{
		{"", "", `1.50`, "string", `"1.50"`}, {"", "", `true`, "string", `"true"`}, {"", "", `{"a":"b"}`, "string", `"{\"a\":\"b\"}"`},
		{"LONG", "", `"9007199254740993"`, "long", `9007199254740993`}, {"int", "", `" 007"`, "int", `7`}, {"int", "", `"8.00"`, "int", `8`},
		{"double", "", `".5"`, "double", `0.5`}, {"float", "", `"NaN"`, "float", `"NaN"`}, {"boolean", "", `1`, "boolean", `true`},
		{"bytes", "", `"00FF"`, "bytes", `"AP8="`}, {"long", "", `null`, "long", `null`},
		{"", `"int16"`, `1`, "int", `1`}, {"", `"float32"`, `0.1`, "float", `0.1`}, {"", `"bytes"`, `"AP8="`, "bytes", `"AP8="`},
		{"", `"date"`, `"1970-01-03"`, "int", `2`}, {"", `"timestamp_micros"`, `"1970-01-01T00:00:01.000002Z"`, "long", `1000002`},
		{"", `"decimal","scale":2`, `12.34`, "bytes", `"BNI="`}, {"", `"array","items":{"type":"int32"}`, `[1]`, "string", `"[1]"`},
		{"string", `"decimal","scale":2`, `12.30`, "string", `"12.30"`}, {"string", `"date"`, `"1970-01-03"`, "string", `"1970-01-03"`},
		{"long", "", `"private"`, "long", ""}, {"long", "", `"-"`, "long", ""}, {"long", "", `""`, "long", ""}, {"int", "", `1.5`, "int", ""}, {"int", "", `3e9`, "int", ""},
		{"double", "", `"private"`, "double", ""}, {"boolean", "", `"private"`, "boolean", ""}, {"bytes", "", `"private"`, "bytes", ""}, {"", `"date"`, `"private"`, "int", ""},
	} {
		e := example{fields: "primary_keys: [k]", event: qlikEvent("INSERT", `{"k":"1","v":`+test.value+`}`, "null", "null")}
		if test.configured != "" {
			e.fields += ", column_types: {v: " + test.configured + "}"
		}
		if test.declared != "" {
			e.metadata = []string{record.MetaSchema, `{"type":"record","fields":[{"field":"data","type":"record","partial":true,"fields":[{"field":"v","type":` + test.declared + `}]}]}`}
		}
		if e.want = []string{fmt.Sprintf(`I topic [k] [k:string v:%s] {"k":"1","v":%s}`, test.kind, test.want)}; test.want == "" {
			e.fails = `column "v", of type ` + test.kind
		}
		examples[fmt.Sprint(test)] = e
	}
	run(t, "qlik", examples)
}

func TestConfigurationErrors(t *testing.T) {
	for yaml, want := range map[string]string{
		`{format: qlik, column_types: {id: decimal}}`:    `"decimal", for column "id", is not one of`,
		`{format: goldengate, op_types: {insert: u}}`:    `"U" stands for two operations`,
		`{format: debezium, unavailable_value: "hex:0"}`: "pairs of hexadecimal digits",
		`{format: debezium, unavailable_value: " "}`:     "must not be empty",
	} {
		_, err := plugintest.Lint(t, "cdc_normalize", yaml)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnyNameAndTextSurvive(t *testing.T) {
	p := plugintest.Processor(t, "cdc_normalize: {format: goldengate, table: t}")
	rapid.Check(t, func(t *rapid.T) {
		after, key := rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "row"), rapid.String().Draw(t, "key")
		after[key] = "1"
		image, _ := json.Marshal(after)
		keys, _ := json.Marshal([]string{key})
		r := parse(t, p.One(plugintest.Message(fmt.Sprintf(`{"op_type":"I","primary_keys":%s,"after":%s}`, keys, image))))
		require.JSONEq(t, string(image), string(r.Change))
		require.Equal(t, []string{key}, r.Keys)
		for name := range after {
			require.Contains(t, r.columns, name+":string")
		}
	})
}

func FuzzEvent(f *testing.F) {
	f.Add(`{"data":{"id":2,"a":"00"},"beforeData":{"id":1},"headers":{"operation":"UPDATE","columnMask":"03"}}`)
	f.Add(`{"op":"u","op_type":"U","before":{"id":1},"after":{"id":"2","a":[]},"source":{"db":"d","table":"t"}}`)
	f.Add(`{"schema":{"type":"struct","fields":[]},"payload":{"tableChanges":[{"type":"CREATE","id":"t"}]}}`)
	var normalizers []*normalizer
	for _, format := range []string{"qlik", "debezium", "goldengate"} {
		conf, err := spec().ParseYAML("{format: "+format+", table: t, primary_keys: [id], column_types: {id: long, a: bytes}}", nil)
		require.NoError(f, err)
		normalizers = append(normalizers, newNormalizer(plugin.NewConfig(conf), nil))
	}
	f.Fuzz(func(t *testing.T, event string) {
		for _, n := range normalizers {
			out, _ := n.Process(t.Context(), &record.Record{Value: []byte(event)}, nil)
			for _, r := range out {
				require.Equal(t, "t", parse(t, plugin.NewMessage(r)).Table)
			}
		}
	})
}
