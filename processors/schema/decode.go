package schema

import (
	"bytes"
	"context"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/format/xml"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/processors/internal/registry"
)

func init() {
	plugin.RegisterPure("schema_decode", decodeSpec(), newDecoder)
}

func decodeSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Parsing").
		Summary("Turns Avro, Protobuf, JSON Schema, Kafka Connect JSON or XML into plain JSON, and keeps the types beside it.").
		Description(`Dates, times and timestamps become ISO 8601 text in UTC, decimals exact numbers and bytes base64. Unions have no wrapper. The types go in the metadata key `+"`nekton_schema`"+` (`+"`nekton_key_schema`"+` for a key), where later steps and sinks find them.

Tombstones and null keys pass unchanged, and a record that decodes to null becomes one, as in Connect. A registry that is down is waited for, so that no record overtakes another. Refused credentials and encrypted fields stop the pipeline. A wrong magic byte, an unknown schema id or a malformed payload is a bad record.`).
		Fields(
			service.NewStringAnnotatedEnumField("format", map[string]string{
				string(formatRegistry):    "Confluent's wire format. The schema's id says whether it holds Avro, Protobuf or JSON.",
				string(formatConnectJSON): "The `schema` and `payload` envelope of Kafka Connect's `JsonConverter`.",
				string(formatJSON):        "JSON without a schema, which is only checked. With `compat` it is read as `JsonConverter` does: `007` is 7, and nothing is null.",
				string(formatXML):         "An XML document. Attributes and children become fields, and every value is a string.",
			}).Description("How the record is encoded.").Default(string(formatRegistry)),
			plugin.PartField(),
			registryField(),
			service.NewBoolField("replace_null_with_default").
				Description("Whether an explicit null takes its schema's default, as it does in Connect unless turned off. This hides a column that was set to null.").
				Default(false),
			service.NewBoolField("use_latest_version").
				Description("For `registry`: whether to read with the latest schema of the subject `TOPIC-value` or `TOPIC-key`, looked up every five minutes, instead of the one that wrote the record.").
				Default(false).Advanced(),
			service.NewBoolField("compat").
				Description("Decode to [Kafka Connect's data model](../schemas.md#connects-model), as its converters do. A union or a `oneof` is then an object with a field for each branch, and only Connect's own four logical types are read as such.").
				Default(false),
			service.NewBoolField("full_branch_names").
				Description("With `compat`: whether the field for an Avro union's branch keeps its namespace, as with `enhanced.avro.schema.support`.").
				Default(false).Advanced(),
			service.NewBoolField("numbered_oneofs").
				Description("With `compat`: whether the field for a Protobuf `oneof` ends in its number, as with `generate.index.for.unions`.").
				Default(true).Advanced(),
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
	decode decodeFunc
}

type decodeFunc func(ctx context.Context, rec *record.Record, data []byte) ([]byte, *schema.Schema, error)

func newDecoder(c plugin.Config) *decoder {
	d := &decoder{part: c.Part()}
	how := schemaregistry.Reading{
		Model:       schema.Model{Connect: c.Bool("compat"), FullBranchNames: c.Bool("full_branch_names"), BareOneofNames: !c.Bool("numbered_oneofs")},
		ReplaceNull: c.Bool("replace_null_with_default"), Part: string(d.part), Latest: c.Bool("use_latest_version"),
	}
	chosen := plugin.Enum(c, "format", formatRegistry, formatConnectJSON, formatJSON, formatXML)
	if how.Latest && chosen != formatRegistry {
		c.Failf("use_latest_version", "needs format registry")
	}
	switch chosen {
	case formatRegistry:
		d.connection = readConnection(c)
		d.decode = d.fromRegistry(how.NewDecoder(d.client))
	case formatConnectJSON:
		d.decode = fromEnvelope(how, c.Bool("allow_plain"))
	case formatJSON:
		d.decode = untyped(func(data []byte) ([]byte, error) { return data, jsondoc.Validate(data) })
		if how.Model.Connect {
			d.decode = untyped(connect.ReadPlain)
		}
	case formatXML:
		d.decode = untyped(xml.Decode)
	}
	return d
}

func untyped(read func([]byte) ([]byte, error)) decodeFunc {
	return func(_ context.Context, _ *record.Record, data []byte) ([]byte, *schema.Schema, error) {
		doc, err := read(data)
		return doc, nil, err
	}
}

func (d *decoder) fromRegistry(decoder *schemaregistry.Decoder) decodeFunc {
	return func(ctx context.Context, rec *record.Record, _ []byte) ([]byte, *schema.Schema, error) {
		return decoder.DecodeRecord(ctx, registry.Encoded(rec, d.part))
	}
}

func fromEnvelope(how schemaregistry.Reading, allowPlain bool) decodeFunc {
	envelopes := connect.NewDecoderFor(how.Model, how.ReplaceNull)
	decode := func(data []byte) ([]byte, *schema.Schema, error) {
		if allowPlain && !connect.IsEnvelope(data) {
			return data, nil, nil
		}
		return envelopes.Decode(data)
	}
	return func(_ context.Context, _ *record.Record, data []byte) ([]byte, *schema.Schema, error) {
		doc, s, err := decode(data)
		if how.Model.Connect && s == nil { // perhaps it is JSON only to JsonConverter
			if strict, invalid := connect.ReadPlain(data); invalid == nil && !bytes.Equal(strict, data) {
				return decode(strict)
			}
		}
		return doc, s, err
	}
}

func (d *decoder) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if data := d.part.Get(rec); data != nil {
		doc, s, err := d.decode(ctx, rec, data)
		if err != nil {
			return nil, fmt.Errorf("the %s: %w", d.part, err)
		}
		if string(doc) == "null" {
			doc, s = nil, nil
		}
		d.part.Set(rec, doc, s)
		if d.client != nil {
			registry.DropIDHeader(rec, d.part)
		}
	}
	return append(out, rec), nil
}
