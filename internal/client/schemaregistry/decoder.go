package schemaregistry

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/jsonschema"
	"github.com/nekton/nekton/internal/format/protobuf"
	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/schema"
)

// Decoder reads records of any schema. It is safe for concurrent use.
type Decoder struct {
	client      *Client
	replaceNull bool
	plans       *hotcache.Cache[int, plan]
}

// plan decodes what follows the header.
type plan func(body []byte) ([]byte, *schema.Schema, error)

// NewDecoder returns a Decoder. With replaceNull, a null field takes its default.
func NewDecoder(client *Client, replaceNull bool) *Decoder {
	return &Decoder{client: client, replaceNull: replaceNull, plans: hotcache.New[int, plan](cacheSize)}
}

// Decode returns a record as JSON, with its type.
func (d *Decoder) Decode(ctx context.Context, data []byte) ([]byte, *schema.Schema, error) {
	id, body, err := splitHeader(data)
	if err != nil {
		return nil, nil, err
	}
	decode, err := once(ctx, d.client,
		func() (plan, bool) { return d.plans.Get(id) },
		func() (plan, error) { return d.fetch(ctx, id) })
	if err != nil {
		return nil, nil, err
	}
	doc, s, err := decode(body)
	if err != nil {
		return nil, nil, fmt.Errorf("schema id %d: %w", id, err)
	}
	return doc, s, nil
}

// fetch does not remember an unknown id, which a lagging replica may yet learn.
func (d *Decoder) fetch(ctx context.Context, id int) (plan, error) {
	what := fmt.Sprintf("schema id %d", id)
	if id > math.MaxInt32 { // a registry would answer as if the URL were wrong
		return nil, fault.Bad(fmt.Errorf("%s: it is past any registry's range", what))
	}
	s, err := d.client.api.SchemaByID(ctx, id)
	if err != nil {
		return nil, classify(what, err)
	}
	if s.Schema == "" {
		return nil, fault.Fatal(fmt.Errorf("%s: the answer holds no schema; check registry.url", what))
	}
	references, err := d.client.references(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	decode, err := d.compile(s, references)
	if err != nil {
		decode = func([]byte) ([]byte, *schema.Schema, error) { return nil, nil, err }
	}
	return d.plans.Add(id, decode), nil
}

func (d *Decoder) compile(s sr.Schema, references []reference) (plan, error) {
	byName := map[string]string{}
	for _, r := range references {
		byName[r.name] = r.text
	}
	switch s.Type {
	case sr.TypeProtobuf:
		file, err := protobuf.Parse(s.Schema, byName)
		return func(body []byte) ([]byte, *schema.Schema, error) {
			indexes, message, err := splitIndexes(body)
			if err != nil {
				return nil, nil, err
			}
			return file.Decode(indexes, message)
		}, err
	case sr.TypeJSON:
		types, err := jsonschema.Parse(s.Schema, byName)
		return func(body []byte) ([]byte, *schema.Schema, error) {
			doc, err := jsonschema.Normalize(body, types, d.replaceNull)
			return doc, types, err
		}, err
	default:
		codec, err := parseAvro(s, references)
		return d.avroPlan(codec), err
	}
}

func (d *Decoder) avroPlan(codec *avro.Codec) plan {
	return func(body []byte) ([]byte, *schema.Schema, error) {
		if codec.IsBytes() { // Confluent's serializers leave its length out
			body = append(binary.AppendVarint(nil, int64(len(body))), body...)
		}
		doc, err := exactly(func(dst []byte) ([]byte, error) { return codec.Decode(dst, body, d.replaceNull) })
		return doc, codec.Schema(), err
	}
}

func parseAvro(s sr.Schema, references []reference) (*avro.Codec, error) {
	texts := make([]string, len(references))
	for i, r := range references {
		texts[i] = r.text
	}
	return avro.Parse(s.Schema, texts...)
}
