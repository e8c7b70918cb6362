// Package schema tests typed records end to end, and against Java's libraries.
package schema

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const source, sink, dead = "orders.changes", "orders", "orders.dead"

// startRegistry returns a registry that asks for the user "u" and the password `p: "#w`.
func startRegistry(t *testing.T) (server *standin.Server, env []string) {
	server, err := standin.Start(standin.Options{Authorization: "Basic dTpwOiAiI3c="})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server, []string{"SCHEMA_REGISTRY_URL=" + server.URL, "SCHEMA_REGISTRY_USERNAME=u", `SCHEMA_REGISTRY_PASSWORD=p: "#w`}
}

func startKafka(t *testing.T) (kafka kafkatest.Fake, env []string) {
	kafka = kafkatest.StartFake(t)
	for _, topic := range []string{source, sink, dead} {
		kafka.CreateTopic(topic, 1)
	}
	return kafka, []string{"KAFKA_BROKERS=" + kafka.Address, "CONSUMER_GROUP=test"}
}

func parseAvro(t *testing.T, text string) avro.Schema {
	s, err := avro.ParseWithCache(text, "", &avro.SchemaCache{})
	require.NoError(t, err)
	return s
}

// version is a registered schema of Qlik events.
type version struct {
	id     int
	schema avro.Schema
}

func register(t *testing.T, server *standin.Server, columns string) version {
	text := `{"type":"record","name":"Event","fields":[
		{"name":"data","type":{"type":"record","name":"Row","fields":[{"name":"id","type":"int"},{"name":"due_date","type":"string"}` + columns + `]}},
		{"name":"headers","type":{"type":"record","name":"Headers","fields":[{"name":"operation","type":"string"}]}}]}`
	id, err := server.Register(source+"-value", standin.Schema{Text: text})
	require.NoError(t, err)
	return version{id, parseAvro(t, text)}
}

func (v version) event(t *testing.T, id int) *kgo.Record {
	data, err := avro.Marshal(v.schema, map[string]any{
		"data":    map[string]any{"id": id, "due_date": "2020-01-31", "note": fmt.Sprint("note ", id)},
		"headers": map[string]any{"operation": "INSERT"},
	})
	require.NoError(t, err)
	return &kgo.Record{Key: []byte(strconv.Itoa(id)), Value: standin.Frame(v.id, data)}
}

// alternate sends two versions in turn. The second first appears while the
// registry is away, with records of the known version behind it.
func alternate(t *testing.T, outage time.Duration) {
	const before, total = 50, 200
	server, env := startRegistry(t)
	kafka, kafkaEnv := startKafka(t)
	versions := []version{register(t, server, ""), register(t, server, `,{"name":"note","type":"string","default":""}`)}
	isSecond := func(id int) bool { return id >= before && id%2 == 0 }
	var events []*kgo.Record
	for id := range total {
		v := versions[0]
		if isSecond(id) {
			v = versions[1]
		}
		events = append(events, v.event(t, id))
	}

	p := harness.Pipeline(t, "config/qlik_avro.yaml", append(env, kafkaEnv...)...)
	kafka.Produce(source, events[:before]...)
	kafka.WaitForRecords(sink, before)
	server.SetDown(true)
	kafka.Produce(source, events[before:]...)
	p.WaitFor("Retrying")
	time.Sleep(outage)
	assert.Equal(t, before, kafka.Count(sink), "a record overtook")
	server.SetDown(false)

	rows := kafka.WaitForRecords(sink, total)
	require.Len(t, rows, total)
	for id, row := range rows {
		want := map[string]any{"id": id, "due_date": time.Date(2020, 1, 31, 0, 0, 0, 0, time.UTC)}
		if isSecond(id) {
			want["note"] = fmt.Sprint("note ", id)
		}
		var got map[string]any
		written := server.ByID(int(binary.BigEndian.Uint32(row.Value[1:])))
		require.NoError(t, avro.Unmarshal(parseAvro(t, written.Text), row.Value[5:], &got))
		require.Equal(t, want, got)
	}
	assert.Zero(t, kafka.Count(dead))
	assert.Equal(t, 4, server.Requests(), "each version is fetched once and registered once")
	assert.Zero(t, p.Stop())
}

func TestVersionsAlternateThroughAnOutage(t *testing.T) {
	t.Parallel()
	alternate(t, 300*time.Millisecond)
}

func TestBadCredentialsStopThePipeline(t *testing.T) {
	t.Parallel()
	server, env := startRegistry(t)
	kafka, kafkaEnv := startKafka(t)
	kafka.Produce(source, register(t, server, "").event(t, 1))
	p := harness.Pipeline(t, "config/qlik_avro.yaml", append(append(env, kafkaEnv...), "SCHEMA_REGISTRY_PASSWORD=s3cret")...)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "refused the credentials")
	assert.NotContains(t, p.Output(), "s3cret")
	assert.Zero(t, kafka.Count(dead))
	assert.LessOrEqual(t, kafka.Committed("test", source), 0)
}

func TestDemo(t *testing.T) {
	t.Parallel()
	p := harness.Run(t, nil, "demo", "avro")
	require.Zero(t, p.Wait())
	assert.Contains(t, p.Output(), `{"id":1001,"total":120.50,"ordered_at":"2026-01-31T10:00:00.123456Z","due_date":"2026-02-14"}`)
	assert.Contains(t, p.Output(), `"logicalType":"timestamp-micros"`)
	assert.Contains(t, p.Output(), "key 1001  (null)")
	assert.Contains(t, p.Output(), `because qlik_timestamp_converter: field "due_date"`)
}
