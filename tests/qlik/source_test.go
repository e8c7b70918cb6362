package qlik

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

// encoding is one of the ways in which Replicate can be set to publish.
type encoding int

const (
	bareJSON encoding = iota // only the topic names the table
	namedJSON
	envelopedJSON
	avroByID
	avroEmbedded
	encodings
)

type column struct{ name, kind string }

// row holds each column as Replicate's JSON spells it, and nothing for null.
type row map[string]string

// table is a source table, and the part of Replicate that publishes it. Its key is
// MANDT and ID. Avro is written by a library that nekton does not read it with.
type table struct {
	t        testing.TB
	name     string
	encoding encoding
	version  int
	columns  []column
	rows     map[string]row // by ID
	codec    *goavro.Codec
}

func newTable(t testing.TB, n int, e encoding) *table {
	return &table{t: t, name: fmt.Sprintf("T%03d", n), encoding: e, rows: map[string]row{}, columns: []column{
		{"MANDT", "STRING"}, {"ID", "INT4"}, {"NETWR", "NUMERIC"}, {"ERDAT", "DATE"}, {"CHANGED", "DATETIME"}, {"NOTE", "WSTRING"},
	}}
}

func (tb *table) topic() string    { return "sap." + tb.name }
func (tb *table) schemaID() string { return fmt.Sprintf("%s%028d", tb.name, tb.version) }

var envelopeCodec, _ = goavro.NewCodec(`{"type":"record","name":"MessageEnvelope","fields":[
	{"name":"magic","type":{"type":"fixed","name":"Magic","size":5}},{"name":"type","type":"string"},
	{"name":"headers","type":["null",{"type":"map","values":"string"}]},
	{"name":"messageSchemaId","type":["null","string"]},{"name":"messageSchema","type":["null","string"]},{"name":"message","type":"bytes"}]}`)

// object is what encoding/json and goavro take.
type object = map[string]any

func (tb *table) toJSON(v object) []byte {
	text, err := json.Marshal(v)
	require.NoError(tb.t, err)
	return text
}

func (tb *table) toAvro(kind string, codec *goavro.Codec, message object, withID, embed bool) []byte {
	datum, err := codec.BinaryFromNative(nil, message)
	require.NoError(tb.t, err)
	envelope := object{"magic": []byte("atMSG"), "type": kind, "headers": goavro.Union("map", object{"k": "v"}), "messageSchemaId": nil, "messageSchema": nil, "message": datum}
	if withID {
		envelope["messageSchemaId"] = goavro.Union("string", tb.schemaID())
	}
	if embed {
		envelope["messageSchema"] = goavro.Union("string", codec.Schema())
	}
	payload, err := envelopeCodec.BinaryFromNative(nil, envelope)
	require.NoError(tb.t, err)
	return payload
}

func (c column) avroType() string {
	if c.kind == "INT4" {
		return "int"
	}
	return "string"
}

// announce starts a new version of the table, and returns its metadata message.
func (tb *table) announce() *kgo.Record {
	tb.version++
	var dataFields, columnFields []string
	columns := object{}
	for i, c := range tb.columns {
		dataFields = append(dataFields, fmt.Sprintf(`{"name":%q,"type":["null",%q]}`, c.name, c.avroType()))
		kind := `"Column"`
		if i == 0 {
			kind = `{"type":"record","name":"Column","fields":[{"name":"ordinal","type":"int"},{"name":"type","type":"string"},{"name":"precision","type":"int"},{"name":"scale","type":"int"},{"name":"primaryKeyPosition","type":"int"}]}`
		}
		columnFields = append(columnFields, fmt.Sprintf(`{"name":%q,"type":%s}`, c.name, kind))
		columns[c.name] = object{"ordinal": i + 1, "type": c.kind, "precision": 15, "scale": 2, "primaryKeyPosition": map[string]int{"MANDT": 1, "ID": 2}[c.name]}
	}
	var err error
	tb.codec, err = goavro.NewCodec(`{"type":"record","name":"DataRecord","fields":[
		{"name":"data","type":{"type":"record","name":"Data","fields":[` + strings.Join(dataFields, ",") + `]}},{"name":"beforeData","type":["null","Data"]},
		{"name":"headers","type":{"type":"record","name":"Headers","fields":[{"name":"operation","type":{"type":"enum","name":"operation","symbols":["INSERT","UPDATE","DELETE","REFRESH"]}},
			{"name":"changeSequence","type":"string"},{"name":"columnMask","type":["null","bytes"]}]}}]}`)
	require.NoError(tb.t, err)
	message := object{
		"schemaId": tb.schemaID(), "dataSchema": tb.codec.Schema(),
		"lineage": object{"schema": "sap", "table": tb.name, "tableVersion": tb.version}, "tableStructure": object{"tableColumns": columns},
	}
	switch tb.encoding {
	case bareJSON, namedJSON:
		return &kgo.Record{Value: tb.toJSON(message)}
	case envelopedJSON:
		return &kgo.Record{Value: tb.toJSON(object{"magic": "atMSG", "type": "MD", "message": message})}
	}
	codec, err := goavro.NewCodec(`{"type":"record","name":"Metadata","fields":[{"name":"schemaId","type":"string"},
		{"name":"lineage","type":{"type":"record","name":"Lineage","fields":[{"name":"schema","type":"string"},{"name":"table","type":"string"},{"name":"tableVersion","type":"int"}]}},
		{"name":"tableStructure","type":{"type":"record","name":"Structure","fields":[{"name":"tableColumns","type":{"type":"record","name":"Columns","fields":[` + strings.Join(columnFields, ",") + `]}}]}},
		{"name":"dataSchema","type":"string"}]}`)
	require.NoError(tb.t, err)
	return &kgo.Record{Value: tb.toAvro("MD", codec, message, true, true)}
}

func (tb *table) image(r row) object {
	image := object{}
	for _, c := range tb.columns {
		text, present := r[c.name]
		if image[c.name] = text; !present {
			image[c.name] = nil
			continue
		}
		if c.kind == "INT4" {
			image[c.name], _ = strconv.Atoi(text)
		}
		if tb.encoding >= avroByID {
			image[c.name] = goavro.Union(c.avroType(), image[c.name])
		}
	}
	return image
}

// publish returns a change, keyed by the row that it leaves.
func (tb *table) publish(operation, sequence string, data, before row) *kgo.Record {
	headers := object{"operation": operation, "changeSequence": sequence, "columnMask": nil}
	event := object{"data": tb.image(data), "beforeData": nil, "headers": headers}
	if before != nil {
		if event["beforeData"] = tb.image(before); tb.encoding >= avroByID {
			event["beforeData"] = goavro.Union("Data", event["beforeData"])
		}
	}
	if mask := []byte{0, 1<<len(tb.columns) - 1}; operation != "REFRESH" {
		if headers["columnMask"] = fmt.Sprintf("%X", mask); tb.encoding >= avroByID {
			headers["columnMask"] = goavro.Union("bytes", mask)
		}
	}
	r := &kgo.Record{Key: fmt.Appendf(nil, `{"MANDT":"100","ID":%s}`, data["ID"])}
	switch tb.encoding {
	case namedJSON:
		event["schema"], event["table"] = "sap", tb.name
		fallthrough
	case bareJSON:
		r.Value = tb.toJSON(event)
	case envelopedJSON:
		r.Value = tb.toJSON(object{"magic": "atMSG", "type": "DT", "messageSchemaId": tb.schemaID(), "message": event})
	default:
		r.Value = tb.toAvro("DT", tb.codec, event, tb.encoding == avroByID, tb.encoding == avroEmbedded)
	}
	return r
}

// task makes seeded changes to tables.
type task struct {
	*rand.Rand
	changes int
}

// ids is few, so that keys are deleted, used again and moved onto.
const ids = 40

func (k *task) newRow(tb *table, id string) row {
	at := time.Unix(k.Int64N(4e9), k.Int64N(1000)*1e6).UTC()
	r := row{"MANDT": "100", "ID": id, "NETWR": fmt.Sprintf("%.2f", float64(k.IntN(4000)-2000)/4), "ERDAT": at.Format(time.DateOnly), "CHANGED": at.Format("2006-01-02 15:04:05.000000")}
	if n := k.IntN(8); n < 2 {
		r["ERDAT"] = []string{"0000-00-00", "00000000"}[n]
	}
	for _, c := range tb.columns[len(r):] {
		if k.IntN(4) > 0 {
			r[c.name] = fmt.Sprint("größe ", k.IntN(1000))
		}
	}
	return r
}

func (k *task) fullLoad(tb *table, rows int) (records []*kgo.Record) {
	for id := range rows {
		r := k.newRow(tb, strconv.Itoa(id))
		tb.rows[r["ID"]], records = r, append(records, tb.publish("REFRESH", "", r, nil))
	}
	return records
}

func (k *task) change(tb *table) *kgo.Record {
	k.changes++
	id, other, sequence := strconv.Itoa(k.IntN(ids)), strconv.Itoa(k.IntN(ids)), fmt.Sprintf("2026%031d", k.changes)
	old := tb.rows[id]
	switch choice := k.IntN(4); {
	case old == nil:
		tb.rows[id] = k.newRow(tb, id)
		return tb.publish("INSERT", sequence, tb.rows[id], nil)
	case choice == 0:
		delete(tb.rows, id)
		return tb.publish("DELETE", sequence, old, nil)
	case choice < 3 && tb.rows[other] == nil:
		delete(tb.rows, id)
		id = other
	}
	tb.rows[id] = k.newRow(tb, id)
	return tb.publish("UPDATE", sequence, tb.rows[id], old)
}

// lines gives the table's rows as text, in order of ID, as a reader of EMS should see them.
func (tb *table) lines() (lines []string) {
	for _, r := range tb.rows {
		want := maps.Clone(r)
		if strings.HasPrefix(want["ERDAT"], "0000") {
			delete(want, "ERDAT")
		}
		want["CHANGED"] = strings.TrimSuffix(want["CHANGED"], "000")
		lines = append(lines, tb.line(want))
	}
	slices.Sort(lines)
	return lines
}

func (tb *table) line(r map[string]string) string {
	var cells []string
	for _, c := range tb.columns {
		text, present := r[c.name]
		if !present {
			text = "null"
		} else if amount, err := strconv.ParseFloat(text, 64); err == nil && c.kind == "NUMERIC" {
			text = fmt.Sprintf("%.2f", amount)
		}
		cells = append(cells, text)
	}
	return strings.Join(cells, " | ")
}
