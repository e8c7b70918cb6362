package qlikdecode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func newDecode(t *testing.T, fields string) *plugintest.Component {
	return plugintest.Processor(t, "qlik_decode: {"+fields+"}")
}

// metadata describes S.table, whose columns are given as NAME:TYPE and whose key is the first.
func metadata(table, id string, columns ...string) string {
	for i, column := range columns {
		name, kind, _ := strings.Cut(column, ":")
		columns[i] = fmt.Sprintf(`%q:{"ordinal":%d,"type":%q,"primaryKeyPosition":%d}`, name, i+1, kind, max(1-i, 0))
	}
	return fmt.Sprintf(`{"schemaId":%q,"lineage":{"schema":"S","table":%q},"tableStructure":{"tableColumns":{%s}}}`, id, table, strings.Join(columns, ","))
}

func insert(table, row string) string {
	return fmt.Sprintf(`{"schema":"S","table":%q,"data":%s,"beforeData":null,"headers":{"operation":"INSERT"}}`, table, row)
}

func process(t *testing.T, p *plugintest.Component, payloads ...string) service.MessageBatch {
	var batch service.MessageBatch
	for _, payload := range payloads {
		batch = append(batch, plugintest.Message(payload))
	}
	return p.Process(plugintest.FromKafka(t.Context(), fault.Stop, batch...)...)
}

func typeOf(t *testing.T, msg *service.Message, column string) schema.Kind {
	require.NoError(t, msg.GetError())
	return plugin.RecordOf(msg).ValueSchema.Field("data").Field(column).Kind
}

func requireWaiting(t *testing.T, msg *service.Message, text string) {
	require.ErrorContains(t, msg.GetError(), text)
	require.Equal(t, fault.KindTransient, fault.KindOf(plugin.FromProcessor(msg.GetError())))
}

func TestLayouts(t *testing.T) {
	const want = `{"schema":"S","table":"T","data":{"ID":1,"N":2.5},"beforeData":%s,"headers":{"operation":"UPDATE"}}`
	for _, c := range []struct{ fields, event, before string }{
		{"", `{"table":"t","data_ID":1,"data_N":"2.5","beforeData_ID":null,"headers_operation":"UPDATE"}`, "null"},
		{"layout: {data: row, before_data: row_old, headers: h, table: tbl, header_names: {operation: op}}", `{"tbl":"T","row":{"ID":1,"N":"2.5"},"row_old_ID":"2","h":{"op":"UPDATE"}}`, `{"ID":2}`},
		{"table: S.T, layout: {data: '', headers: '', separator: .}", `{"ID":1,"N":"2.5","operation":"UPDATE","beforeData.ID":3}`, `{"ID":3}`},
	} {
		out := process(t, newDecode(t, c.fields), metadata("T", "", "ID:INT4", "N:NUMERIC"), c.event)
		require.Len(t, out, 1, "the metadata is dropped")
		require.NoError(t, out[0].GetError())
		assert.Equal(t, fmt.Sprintf(want, c.before), string(plugintest.Payload(out[0])))
		keys, _ := plugin.RecordOf(out[0]).PrimaryKeys()
		assert.Equal(t, []string{"S.T", "ID"}, append([]string{plugin.RecordOf(out[0]).MetaText(record.MetaTable)}, keys...))
	}
}

func TestAReplayReadsEachRecordWithItsOwnVersion(t *testing.T) {
	p, row := newDecode(t, ""), insert("T", `{"ID":1,"V":"20200131"}`)
	for range 2 {
		out := process(t, p, metadata("T", "", "ID:INT4", "V:STRING"), row, metadata("T", "", "ID:INT4", "V:DATE"), row, metadata("T", "", "ID:INT4", "V:INT8"), row)
		assert.Equal(t, []schema.Kind{schema.String, schema.Date, schema.Int64}, []schema.Kind{typeOf(t, out[0], "V"), typeOf(t, out[1], "V"), typeOf(t, out[2], "V")})
	}
}

func TestARecordIsNeverGuessedAt(t *testing.T) {
	withID := func(id string) string {
		return `{"magic":"atMSG","type":"DT","messageSchemaId":"` + id + `","message":{"data":{"ID":1},"headers":{"operation":"INSERT"}}}`
	}
	for event, text := range map[string]string{
		insert("OTHER", `{"ID":1}`):         `table "S.OTHER"`,
		insert("T", `{"ID":1,"V":1,"W":1}`): `a version of table "S.T" with this record's 3 columns`,
		`{"table":"T","data":{"ID":1},"headers":{"operation":"UPDATE","columnMask":"01"}}`: "a version of table",
		`{"data":{"ID":1},"headers":{"operation":"INSERT"}}`:                               `topic "source"`,
		withID("new"):                      `schema id "new"`,
		withID("shared"):                   `schema id "shared"`,
		"atMSG\x04DT\x00\x02\x02x\x00\x00": `schema id "x"`,
	} {
		out := process(t, newDecode(t, ""), metadata("T", "shared", "ID:INT4", "V:STRING"), metadata("U", "shared", "ID:INT4", "V:STRING"), event)
		requireWaiting(t, out[0], text)
	}
}

func TestTheMetadataTopicIsFollowedFromItsStart(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "md"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	publish := func(second int64, value string) {
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "md", Value: []byte(value), Timestamp: schema.FromUnix(second, 1e9)}).FirstErr())
	}
	following := func(topic string) *plugintest.Component {
		return newDecode(t, fmt.Sprintf("metadata: {topic: %s, seed_brokers: [%q]}", topic, cluster.ListenAddrs()[0]))
	}
	row := insert("T", `{"ID":"1"}`)
	readAt := func(p *plugintest.Component, second int64) schema.Kind {
		return typeOf(t, p.One(plugintest.Message(row, record.MetaTimestamp, fmt.Sprint(second*1000))), "ID")
	}

	running := following("md")
	publish(1, "junk")
	requireWaiting(t, process(t, running, row)[0], "ignored there is at partition 0, offset 0")
	publish(10, metadata("T", "", "ID:INT4"))
	assert.Equal(t, schema.Int32, readAt(running, 15))
	publish(20, metadata("T", "", "ID:STRING"))
	for _, p := range []*plugintest.Component{running, following("md")} {
		assert.Equal(t, []schema.Kind{schema.String, schema.Int32, schema.Int32}, []schema.Kind{readAt(p, 25), readAt(p, 15), readAt(p, 5)})
	}
	requireWaiting(t, process(t, following("absent"), row)[0], `metadata topic "absent": it does not exist`)
}

func TestTheRegistryGivesTypesAndKeys(t *testing.T) {
	server, err := standin.Start(standin.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	frame := func(subject, text, value string) string {
		id, err := server.Register(subject, standin.Schema{Text: text})
		require.NoError(t, err)
		codec, err := goavro.NewCodec(text)
		require.NoError(t, err)
		native, _, err := codec.NativeFromTextual([]byte(value))
		require.NoError(t, err)
		datum, err := codec.BinaryFromNative(nil, native)
		require.NoError(t, err)
		return string(standin.Frame(id, datum))
	}
	key := frame("k", `{"type":"record","name":"KeyRecord","fields":[{"name":"ID","type":"int"}]}`, `{"ID":1}`)
	value := frame("v", `{"type":"record","name":"DataRecord","fields":[
		{"name":"data","type":{"type":"record","name":"Data","fields":[{"name":"ID","type":"int"},{"name":"B","type":"bytes"},{"name":"D","type":{"type":"int","logicalType":"date"}}]}},
		{"name":"headers","type":{"type":"record","name":"H","fields":[{"name":"operation","type":"string"},{"name":"columnMask","type":"bytes"}]}}]}`,
		`{"data":{"ID":1,"B":"ab","D":1},"headers":{"operation":"REFRESH","columnMask":"\u0007"}}`)

	out := newDecode(t, fmt.Sprintf("registry: {url: %q}", server.URL)).One(plugintest.Message(value, record.MetaKey, key, record.MetaTopic, "S.T"))
	assert.Equal(t, schema.Date, typeOf(t, out, "D"))
	rec := plugin.RecordOf(out)
	assert.JSONEq(t, `{"data":{"ID":1,"B":"YWI=","D":"1970-01-02"},"beforeData":null,"headers":{"operation":"REFRESH","columnMask":"07","changeSequence":""}}`, string(rec.Value))
	keys, _ := rec.PrimaryKeys()
	assert.Equal(t, []string{`{"ID":1}`, "S.T", "ID"}, append([]string{string(rec.Key), rec.MetaText(record.MetaTable)}, keys...))

	const prefix = 5 // the magic byte and the id, which may travel in headers instead
	bare := plugintest.Message(value[prefix:], record.MetaKey, key[prefix:], record.MetaTopic, "S.T", "__value_schema_id", value[:prefix], "__key_schema_id", key[:prefix])
	same := plugin.RecordOf(newDecode(t, fmt.Sprintf("registry: {url: %q}", server.URL)).One(bare))
	assert.Equal(t, []string{string(rec.Key), string(rec.Value)}, []string{string(same.Key), string(same.Value)})
	assert.Empty(t, same.Headers)

	assert.ErrorContains(t, process(t, newDecode(t, ""), value)[0].GetError(), "set registry.url")
}

func TestMistakesAreNamed(t *testing.T) {
	for fields, want := range map[string]string{
		"metadata: {topic: md}":            "metadata.seed_brokers",
		"metadata: {seed_brokers: [a]}":    "metadata.topic",
		"layout: {data: headers}":          "must differ",
		"layout: {header_names: {op: o}}":  `"op" is not a Qlik header`,
		"registry: {url: 'not a place:/'}": "registry",
	} {
		_, err := plugintest.TryProcessor(t, "qlik_decode: {"+fields+"}")
		assert.ErrorContains(t, err, want)
	}
	for payload, want := range map[string]string{
		"atMSG\x04DT\x00\x00":           "cut off",
		"atMSG\x04DT\x00\x00\x00\x00":   "neither a schema nor a schema id",
		`{"magic":"atMSG","type":"DT"}`: `no "message"`,
		`{"row":{},"op":"INSERT"}`:      "set layout",
	} {
		assert.ErrorContains(t, process(t, newDecode(t, ""), payload)[0].GetError(), want)
	}
}
