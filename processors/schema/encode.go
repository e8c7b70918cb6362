package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/fit"
	"github.com/nekton/nekton/processors/internal/registry"
)

func init() {
	plugin.RegisterPure("schema_encode", encodeSpec(), newEncoder)
}

func encodeSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Parsing").
		Summary("Writes JSON as Avro for a schema registry, or as Kafka Connect JSON, with the types that earlier steps recorded.").
		Description(`Where the recorded types are missing or no longer match the payload, they are inferred from its values. A number with a fraction is then a double. No field is dropped and no recorded decimal is rounded: a record that cannot be written whole is a bad record, and so is one whose schema the registry finds incompatible.

Tombstones and null keys stay null. A registry that is down is waited for. Refused credentials stop the pipeline.`).
		Fields(
			service.NewStringAnnotatedEnumField("format", map[string]string{
				string(formatRegistry):    "Avro in Confluent's wire format, which `AvroConverter` reads.",
				string(formatConnectJSON): "The `schema` and `payload` envelope that Kafka Connect's `JsonConverter` reads.",
			}).Description("How to encode the record.").Default(string(formatRegistry)),
			plugin.PartField(),
			registryField(),
			service.NewInterpolatedStringField("subject").
				Description("The registry subject. If empty, it is `kafka_topic` plus `-value` or `-key`. That is the source topic unless a step has changed it, so set this whenever the output names a topic of its own.").
				Example("orders-value").Default(""),
			service.NewBoolField("use_latest_version").
				Description("Whether to write with the subject's latest Avro schema, looked up every five minutes, instead of registering one.").
				Default(false),
			service.NewStringAnnotatedEnumField("time_precision", map[string]string{
				precisionExact:   "Keeps every digit. Connect's own types stop at milliseconds, so finer ones use Avro's or Debezium's, which some sinks take for integers.",
				precisionConnect: "Uses Connect's own Date, Time and Timestamp, which every sink knows, and cuts digits finer than milliseconds.",
			}).Description("Which types to give dates and times.").Default(precisionExact),
		).
		Example("Feed a JDBC sink", "Unwraps Qlik events in Avro and writes the rows as Avro.", `
pipeline:
  processors:
    - schema_decode:
        registry: { url: http://localhost:8081 }
    - qlik_extract_new_record_state: {}
    - schema_encode:
        registry: { url: http://localhost:8081 }
        subject: orders-value
        time_precision: connect
`)
}

const (
	precisionExact   = "exact"
	precisionConnect = "connect"
)

type encoder struct {
	connection
	part    record.Part
	subject *plugin.Interpolation
	avro    *schemaregistry.Encoder // nil for connect_json
	latest  bool
	retimed *schema.Cache[*schema.Schema] // nil unless times are to be Connect's
	writers *schema.Cache[writer]
	fit     func(*schema.Schema, []byte) (*schema.Schema, error)
}

// writer encodes payloads of one type. An error without a kind means that the
// payload is not of that type.
type writer func(ctx context.Context, subject string, doc []byte) ([]byte, error)

func newEncoder(c plugin.Config) *encoder {
	e := &encoder{part: c.Part(), latest: c.Bool("use_latest_version")}
	if plugin.Enum(c, "time_precision", precisionExact, precisionConnect) == precisionConnect {
		e.retimed = schema.NewCache(fit.ConnectTimes)
	}
	if plugin.Enum(c, "format", formatRegistry, formatConnectJSON) == formatConnectJSON {
		if e.latest {
			c.Failf("use_latest_version", "needs format registry")
		}
		e.writers, e.fit = schema.NewCache(connectWriter), fit.Flat
		return e
	}
	e.connection = readConnection(c)
	e.subject = c.Interpolation("subject")
	e.avro = schemaregistry.NewEncoder(e.client)
	e.writers, e.fit = schema.NewCache(e.avroWriter), fit.Fit
	return e
}

func (e *encoder) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if doc := e.part.JSON(rec); doc != nil {
		data, err := e.encode(ctx, rec, doc)
		if err != nil {
			return nil, fmt.Errorf("the %s: %w", e.part, err)
		}
		e.part.Set(rec, data, nil)
		registry.DropIDHeader(rec, e.part)
	}
	return append(out, rec), nil
}

func (e *encoder) encode(ctx context.Context, rec *record.Record, doc []byte) ([]byte, error) {
	subject, err := e.subjectOf(rec)
	if err != nil {
		return nil, err
	}
	if e.latest {
		return e.avro.EncodeLatest(ctx, subject, doc)
	}
	s, err := e.part.Schema(rec)
	if err != nil {
		return nil, err
	}
	if s != nil {
		if e.retimed != nil {
			s = e.retimed.Get(s)
		}
		if data, err := e.writers.Get(s)(ctx, subject, doc); err == nil || fault.KindOf(err) != fault.Untyped {
			return data, err
		}
	}
	// The payload has the last word.
	fitted, err := e.fit(s, doc)
	if err != nil {
		return nil, err
	}
	data, err := e.writers.Get(fitted)(ctx, subject, doc)
	if err != nil {
		return nil, hideInferred(err, s, fitted, subject)
	}
	return data, nil
}

// hideInferred keeps the names that fitted has taken from the payload out of an error.
func hideInferred(err error, declared, fitted *schema.Schema, subject string) error {
	switch kind := fault.KindOf(err); {
	case kind == fault.Untyped:
		return schema.HideInferred(err, declared)
	case kind == fault.KindBad && !maps.Equal(declared.FieldNames(), fitted.FieldNames()): // a registry's reasons quote the schema
		return fault.Bad(fault.Hide(fmt.Sprintf("the registry refused the schema that was inferred from the record, as invalid or incompatible with subject %q", subject), err))
	}
	return err
}

func (e *encoder) subjectOf(rec *record.Record) (string, error) {
	if e.avro == nil {
		return "", nil
	}
	subject, err := e.subject.Text(rec)
	switch topic := rec.Topic; {
	case err != nil:
		return "", err
	case subject == "." || subject == "..":
		return "", errors.New("the subject is only dots, which a URL cannot hold")
	case subject != "":
		return subject, nil
	case topic == "":
		return "", errors.New("there is no kafka_topic to name the subject after; set subject")
	default:
		return topic + "-" + string(e.part), nil
	}
}

func (e *encoder) avroWriter(s *schema.Schema) writer {
	codec, err := avro.Derive(s)
	return func(ctx context.Context, subject string, doc []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return e.avro.Encode(ctx, subject, codec, doc)
	}
}

func connectWriter(s *schema.Schema) writer {
	envelopes, err := connect.NewEncoder(s)
	return func(_ context.Context, _ string, doc []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return envelopes.Encode(doc)
	}
}
