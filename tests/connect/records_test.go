//go:build integration

package connect

import (
	"fmt"
	"strings"
)

// sample is a Kafka record whose key and value are JsonConverter's envelopes, or empty for null.
type sample struct {
	name      string
	Topic     string   `json:"topic"`
	Partition int64    `json:"partition"`
	Offset    int64    `json:"offset"`
	Timestamp int64    `json:"timestamp,omitempty"`
	Key       string   `json:"key,omitempty"`
	Value     string   `json:"value,omitempty"`
	Headers   []header `json:"headers"`
}

type header struct {
	Name  string  `json:"name"`
	Value *string `json:"value,omitempty"`
}

// newSample has the envelope as both key and value, so that it tries either variant of a transform.
func newSample(name, envelope string) sample {
	return sample{
		name: name, Topic: "prod.shop.orders", Partition: 3, Offset: 9007199254740993, Timestamp: 1580464800123, Key: envelope, Value: envelope,
		Headers: []header{{"trace", new("a")}, {"app", new("shop")}, {"trace", new("b")}, {"empty", nil}},
	}
}

func typed(name, schema, payload string) sample {
	return newSample(name, `{"schema":`+schema+`,"payload":`+payload+`}`)
}

func plain(name, payload string) sample { return typed(name, "null", payload) }

func structOf(attributes string, fields ...string) string {
	return `{"type":"struct",` + attributes + `,"fields":[` + strings.Join(fields, ",") + `]}`
}

func field(name, attributes string) string { return `{"field":"` + name + `",` + attributes + `}` }

const (
	dateType      = `"type":"int32","name":"org.apache.kafka.connect.data.Date","version":1`
	timeType      = `"type":"int32","name":"org.apache.kafka.connect.data.Time","version":1`
	timestampType = `"type":"int64","name":"org.apache.kafka.connect.data.Timestamp","version":1`
	decimalType   = `"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","version":1,"parameters":{"scale":"%d"}`
	optional      = `,"optional":true`
)

// rows are objects of several shapes, and the ways to have none.
func rows() []sample {
	const geo = `"geo":{"lat":1.5}`
	payer := func(attributes string) string {
		return structOf(`"field":"payer","name":"Payer"`+attributes, field("iban", `"type":"string"`),
			field("tier", `"type":"int32","default":2`+optional), structOf(`"field":"geo"`+optional, field("lat", `"type":"double"`)))
	}
	order := func(attributes string) string {
		return structOf(`"name":"shop.Order","version":2,"doc":"An order","parameters":{"owner":"shop"}`+attributes,
			field("id", `"type":"int64"`), field("name", `"type":"string","doc":"Who"`+optional), field("status", `"type":"string","default":"new"`+optional),
			field("tags", `"type":"array","items":{"type":"string"}`+optional), payer(optional))
	}
	const full = `{"id":7,"name":"Zoë \"Z\"","status":"paid","tags":["a","b"],"payer":{"iban":"X","tier":1,` + geo + `}}`
	const nulls = `{"id":7,"name":null,"status":null,"tags":null,"payer":null}`
	const innerNulls = `{"id":7,"name":"","status":"","tags":[],"payer":{"iban":"X","tier":null,"geo":null}}`

	tombstone, keyless, bare := plain("tombstone", full), plain("null key", full), plain("no timestamp or headers", full)
	tombstone.Value, keyless.Key = "", ""
	bare.Topic, bare.Timestamp, bare.Headers = "other", 0, []header{}
	return []sample{
		typed("struct", order(""), full), typed("optional struct", order(optional), full),
		typed("struct of nulls", order(""), nulls), typed("struct with inner nulls", order(""), innerNulls),
		typed("struct of other fields", structOf(`"name":"Other"`, field("other", `"type":"int8"`)), `{"other":1}`),
		typed("struct with a map", structOf(`"name":"M"`, field("id", `"type":"int32"`), field("payer", `"type":"map","keys":{"type":"string"},"values":{"type":"string"}`)), `{"id":1,"payer":{"iban":"X"}}`),
		typed("struct with dots", structOf(`"name":"D"`, field("payer.iban", `"type":"string"`), payer("")), `{"payer.iban":"Y","payer":{"iban":"X","tier":1,`+geo+`}}`),
		typed("typed map", `{"type":"map","keys":{"type":"string"},"values":{"type":"int32"}}`, `{"id":1}`),
		typed("typed string", `{"type":"string"}`, `"text"`),
		plain("map", full), plain("map of nulls", nulls), plain("map with inner nulls", innerNulls), plain("empty map", `{}`),
		plain("map with an empty map", `{"id":7,"payer":{}}`), plain("string", `"text"`), plain("array", `[1]`),
		tombstone, keyless, bare,
	}
}

// scalar is a value with the attributes of its type, or without them if it has no schema.
type scalar struct{ name, attributes, payload string }

func scalars() (all []scalar) {
	add := func(name, attributes string, payloads ...string) {
		for _, payload := range payloads {
			all = append(all, scalar{name + " " + payload, attributes, payload})
		}
	}
	for name, payloads := range map[string][]string{
		"int8": {"-128"}, "int16": {"300"}, "int32": {"0", "70000", "16777217"}, "int64": {"1580464800123", "-1", "9007199254740993"},
		"float": {"0.1", "-3e9"}, "double": {"-1.9", "0.5", "100.0", "1e7", "1e-4", "1e300"}, "boolean": {"true", "false"},
		"string": {`"12"`, `"+7"`, `"300"`, `" 1.5f "`, `"1e3"`, `"TRUE"`, `"yes"`, `""`, `"NaN"`, `"2020-01-31 10:00:00.123"`, `"2020-01-31"`},
	} {
		add(name, `"type":"`+name+`"`, payloads...)
		if name != "int8" && name != "int16" && name != "float" {
			add("plain", "", payloads...)
		}
	}
	add("bytes", `"type":"bytes"`, `"AP8="`)
	add("date", dateType, "18292", "-1")
	add("time", timeType, "36000123")
	add("timestamp", timestampType, "1580464800123", "1580428800000", "-1")
	add("micros", `"type":"int64","name":"io.debezium.time.MicroTimestamp"`, "1580464800123456")
	add("millis", `"type":"int64","name":"io.debezium.time.Timestamp"`, "1580464800123")
	add("nanos", `"type":"int64","name":"io.debezium.time.NanoTime"`, "36000123456789")
	add("days", `"type":"int32","name":"io.debezium.time.Date"`, "18292")
	add("zoned", `"type":"string","name":"io.debezium.time.ZonedTimestamp"`, `"2020-01-31T10:00:00Z"`)
	add("decimal", fmt.Sprintf(decimalType, 2), `"LxI="`, `"/w=="`)
	add("small decimal", fmt.Sprintf(decimalType, 10), `"DA=="`)
	add("array", `"type":"array","items":{"type":"int32"}`, "[1,2]")
	add("map", `"type":"map","keys":{"type":"string"},"values":{"type":"string"}`, `{"a":"b"}`)
	add("optional", `"type":"int64"`+optional, "null", "5")
	add("default", `"type":"int64","default":86400000`+optional, "null", "5")
	add("plain", "", "null", "[1,2]", `{"a":"b"}`)
	return all
}

// columns has each scalar as the field v.
func columns() (samples []sample) {
	for _, s := range scalars() {
		schema := "null"
		if s.attributes != "" {
			schema = structOf(`"name":"Row"`, field("v", s.attributes), field("id", `"type":"int32"`))
		}
		samples = append(samples, typed(s.name, schema, `{"v":`+s.payload+`,"id":1}`))
	}
	return samples
}

// wholes has each scalar as the whole key and value.
func wholes() []sample {
	samples := []sample{newSample("tombstone", "")}
	for _, s := range scalars() {
		switch {
		case s.payload == "null": // converters read it as a tombstone
		case s.attributes == "":
			samples = append(samples, plain(s.name, s.payload))
		default:
			samples = append(samples, typed(s.name, "{"+s.attributes+"}", s.payload))
		}
	}
	return samples
}

// changeEvents are what Debezium writes to a table's topic, and beside it.
func changeEvents() []sample {
	row := func(name string) string {
		return structOf(`"field":"`+name+`","name":"shop.stock.Value"`+optional, field("sku", `"type":"string"`),
			field("depot", `"type":"string"`+optional), field("level", `"type":"int32","default":5`+optional))
	}
	envelope := structOf(`"name":"shop.stock.Envelope","version":2`, row("before"), row("after"),
		structOf(`"field":"source","name":"io.debezium.connector.mysql.Source"`, field("ts_ms", `"type":"int64"`),
			field("snapshot", `"type":"string","default":"false"`+optional), field("db", `"type":"string"`), field("table", `"type":"string"`+optional)),
		structOf(`"field":"transaction","name":"event.block"`+optional, field("id", `"type":"string"`), field("total_order", `"type":"int64"`)),
		field("op", `"type":"string"`), field("ts_ms", `"type":"int64"`+optional))
	payload := func(op, before, after, transaction string) string {
		return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"ts_ms":1,"snapshot":null,"db":"shop","table":"stock"},"transaction":%s,"op":%q,"ts_ms":2}`,
			before, after, transaction, op)
	}
	const north, nowhere = `{"sku":"A-1","depot":"north","level":3}`, `{"sku":"A-1","depot":null,"level":null}`
	samples := []sample{
		typed("create", envelope, payload("c", "null", north, `{"id":"t1","total_order":4}`)),
		typed("read", envelope, payload("r", "null", north, "null")),
		typed("update to nulls", envelope, payload("u", north, nowhere, "null")),
		typed("delete", envelope, payload("d", north, "null", "null")),
		typed("delete of nulls", envelope, payload("d", nowhere, "null", "null")),
		typed("delete without a row", envelope, payload("d", "null", "null", "null")),
		typed("truncate", envelope, payload("t", "null", "null", "null")),
		typed("heartbeat", structOf(`"name":"io.debezium.connector.common.Heartbeat"`, field("ts_ms", `"type":"int64"`)), `{"ts_ms":2}`),
		typed("typed string", `{"type":"string"}`, `"text"`),
		plain("plain create", payload("c", "null", north, "null")),
		newSample("tombstone", ""),
	}
	key := typed("", structOf(`"name":"shop.stock.Key"`, field("sku", `"type":"string"`), field("depot", `"type":"string"`+optional)), `{"sku":"A-1","depot":"north"}`).Key
	for i := range samples {
		samples[i].Key, samples[i].Headers = key, []header{{"unchanged", new(`["sku","depot"]`)}}
	}
	return samples
}
