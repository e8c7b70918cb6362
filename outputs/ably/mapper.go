package ably

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/ably/template"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// mapperFields are shared by the output and its preview.
func mapperFields() []*service.ConfigField {
	formats := []string{string(formatJSON), string(formatString), string(formatBytes)}
	return []*service.ConfigField{
		service.NewStringField("channel").
			Description("The channel's name: text with `#{topic}`, `#{topic.partition}`, `#{key}`, paths such as `#{value.a['b c'][0]}`, and the filters `hash` and `moduloHash`. Quote it, since YAML reads `#` as a comment.").
			Examples("chat-#{value.teamId}", "shard-#{key | moduloHash(8, 10)}"),
		service.NewStringField("message_name").
			Description("The message's name, as a template like `channel`. An empty name is left out.").
			Example("#{topic}_update").Default(""),
		service.NewStringEnumField("value_format", formats...).
			Description("What the record's value holds. A path below `value` needs `json`.").
			Default(string(formatJSON)),
		service.NewStringEnumField("key_format", formats...).
			Description("What the record's key holds. A path below `key` needs `json`.").
			Default(string(formatString)),
		service.NewBoolField("compat").
			Description("Let a template use a date or a time that Kafka Connect holds as a plain number or string, such as `timestamp-micros` or Debezium's `Date`, as the connector does. Without this, every date and time fails to map.").
			Default(false),
	}
}

type format string

const (
	formatJSON   format = "json"
	formatString format = "string"
	formatBytes  format = "bytes"
)

// mapper turns records into Ably messages.
type mapper struct {
	channel, name          *template.Template
	keyFormat, valueFormat format
	onFailedMapping        fault.Policy
	compat                 bool
}

func readMapper(c plugin.Config) *mapper {
	m := &mapper{
		compat:      c.Bool("compat"),
		keyFormat:   plugin.Enum(c, "key_format", formatJSON, formatString, formatBytes),
		valueFormat: plugin.Enum(c, "value_format", formatJSON, formatString, formatBytes),
	}
	parse := func(field string) *template.Template {
		t, err := template.Parse(c.String(field), template.Structured{Key: m.keyFormat == formatJSON, Value: m.valueFormat == formatJSON})
		c.Check(field, err)
		return t
	}
	if c.String("channel") == "" {
		c.Failf("channel", "must not be empty; quote a template that starts with #, or YAML reads it as a comment")
	}
	if m.channel, m.name = parse("channel"), parse("message_name"); m.channel != nil {
		c.Check("channel", m.channel.CheckAsChannel())
	}
	return m
}

// message is a record as Ably will get it.
type message struct {
	channel, name string
	members       []byte // JSON for all but the id, each member after a comma
	size          int    // as Ably counts it
	pushErr       error  // why the push header was left out

	index int // in the batch
}

func (m *mapper) message(rec *record.Record) (*message, error) {
	r := template.Record{Topic: rec.Topic, Partition: rec.Partition}
	var err error
	if r.Key, err = m.keyFormat.read(record.Key, rec); err != nil {
		return nil, err
	}
	if r.Value, err = m.valueFormat.read(record.Value, rec); err != nil {
		return nil, err
	}

	r.Key.AsInConnect, r.Value.AsInConnect = m.compat, m.compat

	out := new(message)
	if out.channel, out.name, err = m.render(&r); err != nil {
		return nil, &fault.BadRecordError{Err: err, OnError: m.onFailedMapping}
	}
	value, err := m.valueFormat.content(r.Value)
	if err != nil {
		return nil, fmt.Errorf("the value does not match value_format %s: %w", m.valueFormat, err)
	}
	headers := sortHeaders(rec.Headers)
	out.pushErr = headers.pushErr
	out.encode(value, headers.encoding, htmlSafe(headers.extras(m.extrasKey(r.Key))))
	return out, nil
}

func (m *mapper) render(r *template.Record) (channel, name string, err error) {
	if channel, err = m.channel.Render(r); err == nil {
		err = template.CheckChannel(channel)
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot map the record to a channel: %w", err)
	}
	if name, err = m.name.Render(r); err != nil {
		return "", "", fmt.Errorf("cannot map the record to a message name: %w", err)
	}
	return channel, name, nil
}

// extrasKey returns extras.kafka.key, or nil for a key that has no place there.
func (m *mapper) extrasKey(part template.Part) []byte {
	key, err := m.keyFormat.content(part)
	switch {
	case err != nil && !part.JSON: // not the text that it should be, but still bytes
		return content{formatBytes, part.Data}.text()
	case err != nil, key.format == formatJSON:
		return nil
	}
	return key.text()
}

func (m *message) encode(value content, customEncoding *string, extras []byte) {
	members := make([]byte, 0, len(value.data)*4/3+len(m.name)+len(extras)+64)
	if m.name != "" {
		members = jsondoc.AppendString(append(members, `,"name":`...), m.name)
	}
	if value.data != nil {
		members = jsondoc.AppendString(append(members, `,"data":`...), value.text())
	}
	if encoding := value.encoding(customEncoding); encoding != "" {
		members = jsondoc.AppendString(append(members, `,"encoding":`...), encoding)
	}
	if extras != nil {
		members = append(append(members, `,"extras":`...), extras...)
	}
	m.members, m.size = htmlSafe(members), len(m.name)+len(value.data)+len(extras)
}

// htmlSafe escapes JSON as ably-go will, so that its length on the wire is known.
func htmlSafe(text []byte) []byte {
	for _, special := range []string{"<", ">", "&", "\u2028", "\u2029"} {
		if bytes.Contains(text, []byte(special)) {
			var escaped bytes.Buffer
			json.HTMLEscape(&escaped, text)
			return escaped.Bytes()
		}
	}
	return text
}

func (f format) read(part record.Part, rec *record.Record) (template.Part, error) {
	s, err := part.Schema(rec)
	data := part.Get(rec)
	// A decoded string or byte array is a JSON string, whose quotes are not its own.
	decoded := s.Is(schema.String, schema.Enum, schema.UUID, schema.Bytes, schema.Fixed) &&
		bytes.HasPrefix(data, []byte{'"'}) && jsondoc.Validate(data) == nil
	if f == formatJSON {
		data = part.JSON(rec)
	}
	return template.Part{Data: data, JSON: f == formatJSON || decoded, Schema: s}, err
}

// content is a key or a value as one of Ably's three kinds of data, or null.
type content struct {
	format format
	data   []byte
}

func (f format) content(part template.Part) (content, error) {
	switch {
	case part.Data == nil:
		return content{}, nil
	case part.JSON:
		return jsonContent(part.Data, part.Schema)
	case f == formatString && !utf8.Valid(part.Data):
		return content{}, errors.New("it is not valid UTF-8")
	}
	return content{f, part.Data}, nil
}

func jsonContent(doc []byte, s *schema.Schema) (content, error) {
	value, err := withEpochs(doc, s)
	if err != nil || value.Kind() == 'n' {
		return content{}, err
	}
	if value.Kind() != '"' {
		return content{formatJSON, value}, nil
	}
	if data, ok := typed.Binary(value, typed.Branch(s, value)); ok {
		return content{formatBytes, data}, nil
	}
	return content{formatString, jsondoc.Text(value)}, nil
}

// text is the content as a JSON string can carry it.
func (c content) text() []byte {
	if c.format == formatBytes {
		return base64.StdEncoding.AppendEncode([]byte{}, c.data)
	}
	return c.data
}

// encoding lists what a subscriber must undo to get the content back.
func (c content) encoding(custom *string) string {
	encoding := ""
	if custom != nil {
		encoding = *custom
	} else if c.format == formatJSON {
		encoding = "json"
	}
	if c.format == formatBytes {
		return strings.TrimPrefix(encoding+"/base64", "/")
	}
	return encoding
}
