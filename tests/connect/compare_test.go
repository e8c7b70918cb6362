//go:build integration

package connect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	_ "github.com/nekton/nekton/processors/connect"
	_ "github.com/nekton/nekton/processors/schema"
)

// outcome is what Java made of a record.
type outcome struct {
	Error      string
	Dropped    bool
	Topic      string
	Key, Value string // envelopes, or empty for null
	Headers    []header
}

func compareTransforms(t *testing.T, trials []trial, answers [][]outcome) {
	decodeKey := plugintest.Processor(t, "schema_decode: {format: connect_json, part: key}")
	decodeValue := plugintest.Processor(t, "schema_decode: {format: connect_json}")
	var alike, bothFail int
	excused := make([]int, len(intended))
	for i, trial := range trials {
		transform := plugintest.Processor(t, trial.processor())
		require.Len(t, answers[i], len(trial.Records))
		for j, in := range trial.Records {
			msg := decodeValue.One(decodeKey.One(in.message()))
			require.NoError(t, msg.GetError(), in.name)
			found := difference(transform.Process(msg), answers[i][j])
			report := fmt.Sprintf("%s | %s | %s", trial.Transform, in.name, found)
			switch known := slices.IndexFunc(intended, func(d departure) bool { return found != "" && d.report.MatchString(report) }); {
			case found == "" && answers[i][j].Error != "":
				bothFail++
			case found == "":
				alike++
			case known >= 0:
				excused[known]++
			default:
				t.Error(report)
			}
		}
		transform.Close()
	}
	t.Logf("%d configurations: %d records came out alike, and %d failed in both", len(trials), alike, bothFail)
	for i, d := range intended {
		t.Logf("%d differ because %s", excused[i], d.reason)
		assert.NotZero(t, excused[i], "nothing differs any more because %s", d.reason)
	}
}

func (s sample) message() *service.Message {
	msg := plugintest.Message(s.Value, record.MetaTopic, s.Topic)
	if s.Value == "" {
		plugintest.SetTombstone(msg)
	}
	if s.Key != "" {
		plugintest.Edit(msg, func(r *record.Record) { r.Key = []byte(s.Key) })
	}
	msg.MetaSetMut(record.MetaPartition, s.Partition)
	msg.MetaSetMut(record.MetaOffset, s.Offset)
	if s.Timestamp != 0 {
		msg.MetaSetMut(record.MetaTimestamp, s.Timestamp)
	}
	headers := make([]record.Header, len(s.Headers))
	for i, h := range s.Headers {
		if headers[i].Key = h.Name; h.Value != nil {
			headers[i].Value = []byte(*h.Value)
		}
	}
	plugintest.Edit(msg, func(r *record.Record) { r.AddHeaders(headers...) })
	return msg
}

// difference describes the first thing in which ours is unlike Java's, if any.
func difference(ours service.MessageBatch, java outcome) string {
	failed := len(ours) == 1 && ours[0].GetError() != nil
	switch {
	case failed && java.Error != "", len(ours) == 0 && java.Dropped:
		return ""
	case failed:
		return fmt.Sprint("only nekton fails: ", ours[0].GetError())
	case java.Error != "":
		return "only Java fails: " + java.Error
	case len(ours) != 1 || java.Dropped:
		return fmt.Sprintf("nekton gives %d records, and Java's is dropped: %v", len(ours), java.Dropped)
	}
	msg := ours[0]
	headers := []header{}
	for _, h := range plugin.RecordOf(msg).Headers {
		if headers = append(headers, header{Name: h.Key}); h.Value != nil {
			headers[len(headers)-1].Value = new(string(h.Value))
		}
	}
	for _, aspect := range slices.Concat(
		[]aspect{{"topic", plugin.RecordOf(msg).Topic, java.Topic}, {"headers", headerText(headers), headerText(java.Headers)}},
		partAspects(record.Key, msg, java.Key), partAspects(record.Value, msg, java.Value),
	) {
		if aspect.ours != aspect.java {
			return fmt.Sprintf("%s: nekton %s, Java %s", aspect.name, aspect.ours, aspect.java)
		}
	}
	return ""
}

type aspect struct{ name, ours, java string }

func headerText(headers []header) string {
	var texts []string
	for _, h := range headers {
		value, _ := json.Marshal(h.Value)
		texts = append(texts, h.Name+"="+string(value))
	}
	return "[" + strings.Join(texts, " ") + "]"
}

// partAspects compares a key or a value as JsonConverter writes it. The encoder
// refuses a payload that its schema is out of step with.
func partAspects(part record.Part, msg *service.Message, envelope string) []aspect {
	payloadName, schemaName := string(part), string(part)+" schema"
	doc := part.Get(plugin.RecordOf(msg))
	if doc == nil || envelope == "" {
		return []aspect{{payloadName + " is null", strconv.FormatBool(doc == nil), strconv.FormatBool(envelope == "")}}
	}
	s, err := part.Schema(plugin.RecordOf(msg))
	javaSchema, javaPayload := open([]byte(envelope))
	if javaSchema.Kind() == 'n' && err == nil {
		claimsAll := s.Is(schema.Record) && !s.Partial
		return []aspect{{payloadName, canonical(inMillis(doc, s)), canonical(javaPayload)}, {schemaName + " is complete", strconv.FormatBool(claimsAll), "false"}}
	}
	var encoder *connect.Encoder
	if err == nil {
		encoder, err = connect.NewEncoder(s)
	}
	if err == nil {
		doc, err = encoder.Encode(doc)
	}
	if err != nil {
		return []aspect{{schemaName, err.Error(), envelope}}
	}
	ourSchema, ourPayload := open(doc)
	return []aspect{{payloadName, canonical(ourPayload), canonical(javaPayload)}, {schemaName, canonical(ourSchema), canonical(javaSchema)}}
}

func open(envelope []byte) (declared, payload jsontext.Value) {
	members, _ := jsondoc.Members(nil, envelope)
	return jsondoc.Find(members, "schema"), jsondoc.Find(members, "payload")
}

// inMillis spells times as the oracle does where there is no schema.
func inMillis(doc jsontext.Value, s *schema.Schema) jsontext.Value {
	if s != nil && s.Kind.IsTemporal() {
		if at, err := s.Kind.ParseTemporal(string(jsondoc.Text(doc))); err == nil {
			return strconv.AppendInt(nil, at.UnixMilli(), 10)
		}
	}
	members, err := jsondoc.Members(nil, doc)
	if err != nil {
		return doc
	}
	for i, m := range members {
		members[i].Value = inMillis(m.Value, s.Field(string(jsondoc.Text(m.Name))))
	}
	return jsondoc.AppendObject(nil, members)
}

// canonical hides the order of members, which Java's maps lose, and the spelling
// of numbers and strings. The order of a struct's fields still shows in its schema.
func canonical(doc jsontext.Value) string {
	var items []string
	switch doc.Kind() {
	case '{':
		members, _ := jsondoc.Members(nil, doc)
		for _, m := range members {
			items = append(items, string(jsondoc.Text(m.Name))+":"+canonical(m.Value))
		}
		slices.Sort(items)
		return "{" + strings.Join(items, " ") + "}"
	case '[':
		var elements []json.RawMessage
		_ = json.Unmarshal(doc, &elements)
		for _, element := range elements {
			items = append(items, canonical(jsontext.Value(element)))
		}
		return "[" + strings.Join(items, " ") + "]"
	case '0':
		exact, _ := new(big.Rat).SetString(string(doc))
		return exact.RatString()
	case '"':
		return strconv.Quote(string(jsondoc.Text(doc)))
	}
	return string(bytes.TrimSpace(doc))
}
