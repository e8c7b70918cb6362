package schema

import (
	"context"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/format/xml"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterPure("schema_decode", decodeSpec(), newDecoder)
}

func decodeSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Parsing").
		Summary("Turns Avro, Protobuf, JSON Schema, Kafka Connect JSON or XML into plain JSON, and keeps the types beside it.").
		Description(`Dates, times and timestamps become ISO 8601 text in UTC, decimals exact numbers and bytes base64. Unions have no wrapper. The types go in the metadata key `+"`nekton_schema`"+` (`+"`nekton_key_schema`"+` for a key), where later steps and sinks find them.

Tombstones and null keys pass unchanged, and a record that decodes to null becomes one, as in Connect. A registry that is down is waited for, so that no record overtakes another. Refused credentials stop the pipeline. A wrong magic byte, an unknown schema id or a malformed payload is a bad record.`).
		Fields(
			service.NewStringAnnotatedEnumField("format", map[string]string{
				string(formatRegistry):    "Confluent's wire format. The schema's id says whether it holds Avro, Protobuf or JSON.",
				string(formatConnectJSON): "The `schema` and `payload` envelope of Kafka Connect's `JsonConverter`.",
				string(formatXML):         "An XML document. Attributes and children become fields, and every value is a string.",
			}).Description("How the record is encoded.").Default(string(formatRegistry)),
			plugin.PartField(),
			registryField(),
			service.NewBoolField("replace_null_with_default").
				Description("Whether an explicit null takes its schema's default, as it does in Connect unless turned off. This hides a column that was set to null.").
				Default(false),
			service.NewBoolField("allow_plain").
				Description("For `connect_json`: whether a record without the envelope passes unchanged, instead of failing.").
				Default(false).Advanced(),
		).
		Example("Key and value from a registry", "One step decodes one part.", `
pipeline:
  processors:
    - schema_decode:
        registry: { url: http://localhost:8081 }
    - schema_decode:
        part: key
        registry: { url: http://localhost:8081 }
`)
}

type decoder struct {
	connection
	part   record.Part
	decode func(ctx context.Context, data []byte) ([]byte, *schema.Schema, error)
}

func newDecoder(c plugin.Config) *decoder {
	d := &decoder{part: c.Part()}
	replaceNull := c.Bool("replace_null_with_default")
	switch plugin.Enum(c, "format", formatRegistry, formatConnectJSON, formatXML) {
	case formatRegistry:
		d.connection = readConnection(c)
		d.decode = schemaregistry.NewDecoder(d.client, replaceNull).Decode
	case formatConnectJSON:
		envelopes, allowPlain := connect.NewDecoder(replaceNull), c.Bool("allow_plain")
		d.decode = func(_ context.Context, data []byte) ([]byte, *schema.Schema, error) {
			if allowPlain && !connect.IsEnvelope(data) {
				return data, nil, nil
			}
			return envelopes.Decode(data)
		}
	case formatXML:
		d.decode = func(_ context.Context, data []byte) ([]byte, *schema.Schema, error) {
			doc, err := xml.Decode(data)
			return doc, nil, err
		}
	}
	return d
}

func (d *decoder) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if data := d.part.Get(rec); data != nil {
		doc, s, err := d.decode(ctx, data)
		if err != nil {
			return nil, fmt.Errorf("the %s: %w", d.part, err)
		}
		if string(doc) == "null" {
			doc, s = nil, nil
		}
		d.part.Set(rec, doc, s)
	}
	return append(out, rec), nil
}
