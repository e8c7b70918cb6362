package convert

import (
	"crypto/sha512"
	"crypto/tls"
	"encoding/hex"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestQlikAvroToEMS(t *testing.T) {
	const topic = "qlik.BUY.PURCHASES"
	w := newWorld(t, topic, "dead")
	type row struct {
		ID    int64    `avro:"ID"`
		Total *big.Rat `avro:"TOTAL"`
		At    string   `avro:"ORDERED_AT"`
		Due   string   `avro:"DUE_DATE"`
	}
	type headers struct {
		Operation string `avro:"operation"`
		Sequence  string `avro:"changeSequence"`
	}
	type event struct {
		Data    row     `avro:"data"`
		Headers headers `avro:"headers"`
	}
	const schema = `{"type":"record","name":"Event","fields":[
		{"name":"data","type":{"type":"record","name":"Row","fields":[{"name":"ID","type":"long"},
			{"name":"TOTAL","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
			{"name":"ORDERED_AT","type":"string"},{"name":"DUE_DATE","type":"string"}]}},
		{"name":"headers","type":{"type":"record","name":"Headers","fields":[{"name":"operation","type":"string"},{"name":"changeSequence","type":"string"}]}}]}`
	purchase := row{7, big.NewRat(25, 2), "2020-01-31 10:00:00.123456", "2020-02-14"}
	w.ProduceValues(topic, framedAvro(w, schema, event{purchase, headers{"INSERT", "1"}}), "not Avro", framedAvro(w, schema, event{purchase, headers{"DELETE", "2"}}))

	w.drain(w.convert(fixture(t, "qlik_avro_to_ems.json")), "connect-purchases", topic)
	rows, types := w.table()
	assert.Equal(t, map[string]string{"ID": "INT64", "TOTAL": "DOUBLE", "ORDERED_AT": "TIMESTAMP(MILLIS)", "DUE_DATE": "DATE", "__deleted": "STRING", "__changeSequence": "STRING"}, types)
	assert.Equal(t, []standin.Row{{"ID": "7", "TOTAL": "12.5", "ORDERED_AT": "2020-01-31 10:00:00.123", "DUE_DATE": "2020-02-14", "__deleted": "true", "__changeSequence": "2"}}, rows)
	assert.Equal(t, []string{"not Avro"}, kafkatest.Values(w.Records("dead")))
}

func TestEnvelopesToEMS(t *testing.T) {
	w := newWorld(t, "returns")
	w.ProduceValues("returns", `{"schema":{"type":"struct","fields":[{"field":"why","type":"string","optional":true,"default":"unknown"},
		{"field":"item","type":"struct","fields":[{"field":"count","type":"int16"}]}]},"payload":{"why":null,"item":{"count":2}}}`)
	w.drain(w.convert(fixture(t, "envelopes_to_ems.properties")), "connect-returns", "returns")
	rows, types := w.table()
	require.Len(t, rows, 1)
	assert.Subset(t, rows[0], standin.Row{"why": "unknown", "item_count": "2", "kafkaPartitionOffset": "0_0"})
	assert.Equal(t, "INT32", types["item_count"])
	assert.Equal(t, "west", w.ems.Uploads()[0].Query.Get("connectionId"))
}

func TestAwkwardPasswordOverMutualTLS(t *testing.T) {
	t.Parallel()
	id := harness.NewIdentity(t)
	server, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "post", awkward),
		kfake.TLS(&tls.Config{Certificates: []tls.Certificate{id.Certificate}, ClientCAs: id.Pool, ClientAuth: tls.RequireAndVerifyClientCert}))
	require.NoError(t, err)
	t.Cleanup(server.Close)
	w := worldAround(t, kafkatest.Connect(t, server.ListenAddrs()[0], kgo.SASL(scram.Auth{User: "post", Pass: awkward}.AsSha256Mechanism()),
		kgo.DialTLSConfig(&tls.Config{Certificates: []tls.Certificate{id.Certificate}, RootCAs: id.Pool})), "parcels", "letters")

	pem, err := os.ReadFile(id.File)
	require.NoError(t, err)
	split := strings.Index(string(pem), "-----BEGIN CERTIFICATE")
	w.fill = append(w.fill, "@CERTIFICATE@", strings.ReplaceAll(strings.TrimSpace(string(pem[split:])), "\n", " \\\n  "))
	w.env = append(w.env, "KAFKA_PASSWORD="+awkward, "KAFKA_KEY="+string(pem[:split]))
	w.Produce("letters", &kgo.Record{Key: []byte("gone")}, &kgo.Record{Value: []byte(`{"no":1,"phone":"555","sent":"02.01.1970 00:01"}`)})

	w.drain(w.convert(fixture(t, "sasl_to_ems.properties")), "post", "letters")
	rows, _ := w.table()
	assert.Equal(t, []standin.Row{{"number": "1", "sent": "86460000", "kind": "letters", "note": "${HOME} \"a\" 'b' #c \\d\ne"}}, rows)
}

func TestStrimziToEMS(t *testing.T) {
	w := newWorld(t, "bills.no", "bills.nor")
	w.ProduceValues("bills.no", `{"sum":{"net":"8.5","items":"3"},"client":{"card":"4111","email":"abc"}}`)
	w.ProduceValues("bills.nor", "not matched")
	w.drain(w.convert(fixture(t, "strimzi_to_ems.yaml"), "--worker", harness.Path("tests/convert/testdata/worker.properties")), "connect-bills", "bills.no")
	inner := sha512.Sum512([]byte("abc"))
	digest := sha512.Sum512(inner[:])
	rows, types := w.table()
	assert.Equal(t, []standin.Row{{"sum_net": "8.5", "sum_items": "3", "client_card": "####", "client_email": hex.EncodeToString(digest[:])}}, rows)
	assert.Subset(t, types, map[string]string{"sum_net": "DOUBLE", "sum_items": "INT32"})
}

func TestDebeziumToAbly(t *testing.T) {
	const topic = "theatre.seats"
	const row = `{"type":"struct","optional":true,"fields":[{"field":"free","type":"boolean"}],"field":`
	w := newWorld(t, topic)
	w.Produce(topic,
		&kgo.Record{
			Key: []byte(`{"schema":{"type":"struct","fields":[{"field":"seat","type":"string"}]},"payload":{"seat":"A1"}}`),
			Value: []byte(`{"schema":{"type":"struct","name":"theatre.seats.Envelope","fields":[` + row + `"before"},` + row + `"after"},{"field":"op","type":"string"}]},
				"payload":{"before":null,"after":{"free":true},"op":"c"}}`),
		},
		&kgo.Record{Value: []byte(`{"after":{"free":true},"op":"c"}`)}, // no key, so no channel
		&kgo.Record{Key: []byte(`{"seat":"A1"}`), Value: []byte(`{"before":null,"after":{"free":false},"op":"u"}`)},
		&kgo.Record{Key: []byte(`{"seat":"A1"}`)},
	)
	w.drain(w.convert(fixture(t, "debezium_to_ably.json")), "connect-seats", topic)
	assert.Equal(t, []string{`seat:A1  {"free":true}`, `seat:A1  {"free":false}`, "seat:A1  "}, w.published())
}

func TestAvroToAbly(t *testing.T) {
	w := newWorld(t, "live.pings", "dead")
	type user struct {
		ID *int `avro:"id"`
	}
	type ping struct {
		To user `avro:"to"`
	}
	const schema = `{"type":"record","name":"Ping","fields":[{"name":"to","type":{"type":"record","name":"User","fields":[{"name":"id","type":["null","int"]}]}}]}`
	unmapped := framedAvro(w, schema, ping{})
	w.ProduceValues("live.pings", unmapped, framedAvro(w, schema, ping{user{new(42)}}))
	w.drain(w.convert(fixture(t, "avro_to_ably.properties")), "connect-pings", "live.pings")
	assert.Equal(t, []string{`user:42 pings {"to":{"id":42}}`}, w.published())
	assert.Equal(t, []string{unmapped}, kafkatest.Values(w.Records("dead")))
}

func TestBytesToAblyWithoutAName(t *testing.T) {
	w := newWorld(t, "goals")
	w.Produce("goals", &kgo.Record{Key: []byte("home"), Value: []byte{0xff, 1}})
	w.env = append(w.env, "CONNECTOR_NAME=match")
	w.drain(w.convert(fixture(t, "bytes_to_ably.json")), "connect-match", "goals")
	assert.Equal(t, []string{"goals home! /wE="}, w.published())
	assert.JSONEq(t, `{"kafka":{"key":"aG9tZQ=="}}`, string(w.ably.Messages()[0].Extras))
}

func TestRulesWithADollarBeforeAPlaceholder(t *testing.T) {
	w := newWorld(t, "payments", "receipts")
	w.ProduceValues("payments", `{"amount":12,"shop":"Old Town"}`, `{"amount":12,"shop":"mall"}`, `{"z":1,"amount":100}`)
	w.env = append(w.env, "amount=from the environment")
	w.drain(w.convert(fixture(t, "rules.env")), "pricing", "payments")
	assert.Equal(t, []string{`{"text":"paid $12 #1 \\o/","a":1.0}`, `{"z":1,"amount":100}`}, kafkatest.Values(w.Records("receipts")))
}
