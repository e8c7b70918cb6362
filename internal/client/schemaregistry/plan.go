package schemaregistry

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/jsonschema"
	"github.com/nekton/nekton/internal/format/protobuf"
	"github.com/nekton/nekton/internal/schema"
)

// plan is a compiled schema of any format, or why it does not compile.
type plan struct {
	format   sr.SchemaType
	avro     *avro.Codec
	protobuf *protobuf.File
	json     *schema.Schema
	err      error
}

func compile(model schema.Model, s registered, references []reference) *plan {
	byName := map[string]string{}
	for _, r := range references {
		byName[r.name] = r.text
	}
	p := &plan{format: s.Type}
	switch s.Type {
	case sr.TypeProtobuf:
		p.protobuf, p.err = protobuf.ParseFor(model, s.Text, byName)
	case sr.TypeJSON:
		p.json, p.err = jsonschema.ParseFor(model, s.Text, byName)
	default:
		p.avro, p.err = parseAvro(model, s.Text, references)
	}
	return p
}

func parseAvro(model schema.Model, text string, references []reference) (*avro.Codec, error) {
	texts := make([]string, len(references))
	for i, r := range references {
		texts[i] = r.text
	}
	return avro.ParseFor(model, text, texts...)
}

// decode reads what writer, which may be p itself, has written.
func (p *plan) decode(writer *plan, b body, how Reading) (doc []byte, s *schema.Schema, err error) {
	switch {
	case p.err != nil || writer.err != nil:
		return nil, nil, cmp.Or(writer.err, p.err)
	case p.format != writer.format:
		return nil, nil, fmt.Errorf("the record is %v, and not %v", writer.format, p.format)
	case p.protobuf != nil:
		indexes, message, err := b.message()
		if err != nil {
			return nil, nil, err
		}
		return p.protobuf.DecodeFrom(writer.protobuf, indexes, message)
	case p.json != nil:
		doc, err = jsonschema.NormalizeFor(how.Model, b.data, p.json, how.ReplaceNull)
		return doc, p.json, err
	}
	data := b.data
	if writer.avro.IsBytes() { // Confluent's serializers leave its length out
		data = append(binary.AppendVarint(nil, int64(len(data))), data...)
	}
	if p != writer {
		if data, err = p.avro.Resolve(writer.avro, data); err != nil {
			return nil, nil, err
		}
	}
	doc, err = exactly(func(dst []byte) ([]byte, error) { return p.avro.Decode(dst, data, how.ReplaceNull) })
	return doc, p.avro.Schema(), err
}
