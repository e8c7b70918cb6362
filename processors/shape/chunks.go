package shape

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterPure("json_chunks", chunksSpec(), newChunker)
}

const maxChunks = 5000

type chunkFormat string

const (
	chunkAuto   chunkFormat = "auto"
	chunkJSON   chunkFormat = "json"
	chunkString chunkFormat = "string"
)

func chunksSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Stores a whole record as text, cut into columns of a bounded size.").
		Description("The text fills the optional string columns `payload_chunk1`, `payload_chunk2` and so on. A character is never split, and spare columns are null. Use it instead of `flatten`, for data that is parsed later, and after `obfuscate`.\n\n"+
			"Tombstones pass. A message fails if it does not fit, or is not UTF-8.").
		Fields(
			service.NewIntField("chunks").Description("The number of columns, up to "+strconv.Itoa(maxChunks)+".").Example(4),
			service.NewIntField("chunk_bytes").Description("The most UTF-8 bytes in one column. For EMS, match the output's `fallback_varchar_length`.").Example(65000),
			service.NewStringAnnotatedEnumField("format", map[string]string{
				string(chunkJSON):   "The value must be JSON. It is stored without white space, and a JSON string is stored as its content.",
				string(chunkString): "The value is text, and is stored exactly as it is.",
				string(chunkAuto):   "`json` for a value that is JSON, and `string` for any other.",
			}).Description("How to read the value.").Default(string(chunkAuto)).Advanced(),
		).
		Fields(jsonTextFields()...).
		Example("Two small columns", "`{\"a\":\"xy\"}` becomes `{\"payload_chunk1\":\"{\\\"a\\\":\\\"\",\"payload_chunk2\":\"xy\\\"}\"}`.", `
pipeline:
  processors:
    - json_chunks:
        chunks: 2
        chunk_bytes: 6
`)
}

type chunker struct {
	chunkBytes  int
	format      chunkFormat
	columns     *schema.Schema
	connectText *connect.PlainWriter // nil without compat
}

func newChunker(c plugin.Config) plugin.InPlace {
	k := &chunker{
		chunkBytes:  min(c.Int("chunk_bytes", 1), jsondoc.MaxBytes),
		format:      plugin.Enum(c, "format", chunkAuto, chunkJSON, chunkString),
		connectText: readJSONText(c),
		columns:     &schema.Schema{Kind: schema.Record},
	}
	chunks := c.Int("chunks", 1)
	if chunks > maxChunks {
		c.Failf("chunks", "must be at most %d, not %d", maxChunks, chunks)
	}
	for i := range min(chunks, maxChunks) {
		k.columns.Fields = append(k.columns.Fields, schema.Field{Name: "payload_chunk" + strconv.Itoa(i+1), Schema: optionalString})
	}
	return k.process
}

func (k *chunker) process(_ context.Context, rec *record.Record) error {
	if rec.IsTombstone() {
		return nil
	}
	text, err := k.text(rec)
	if err == nil {
		rec.Value, err = k.chunk(text)
	}
	rec.ValueSchema = k.columns
	return err
}

func (k *chunker) chunk(text []byte) ([]byte, error) {
	chunks := len(k.columns.Fields)
	if capacity := chunks * k.chunkBytes; len(text) > capacity {
		return nil, fmt.Errorf("the record has %d bytes, but %d chunks of %d bytes hold %d; raise chunks", len(text), chunks, k.chunkBytes, capacity)
	}

	const columnBytes = len(`,"payload_chunk1000":null`)
	out := append(make([]byte, 0, len(text)+len(text)/4+chunks*columnBytes), '{')
	rest := text
	for i, column := range k.columns.Fields {
		out = append(jsondoc.AppendString(separate(out), column.Name), ':')
		if len(rest) == 0 && i > 0 {
			out = append(out, "null"...)
			continue
		}
		end := min(k.chunkBytes, len(rest))
		for end < len(rest) && !utf8.RuneStart(rest[end]) {
			end--
		}
		out, rest = jsondoc.AppendString(out, rest[:end]), rest[end:]
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("the record has %d bytes, but %d chunks of %d bytes hold only %d of them without splitting a character; raise chunks or chunk_bytes",
			len(text), chunks, k.chunkBytes, len(text)-len(rest))
	}
	return append(out, '}'), nil
}

func (k *chunker) text(rec *record.Record) ([]byte, error) {
	if k.format != chunkString {
		err := jsondoc.Validate(rec.JSON())
		if err == nil && k.connectText != nil {
			declared, err := record.Value.Schema(rec)
			if err != nil {
				return nil, err
			}
			text, err := k.connectText.Append(nil, rec.JSON(), declared)
			return jsondoc.Text(text), err
		}
		if err == nil {
			return jsondoc.Text(compact(rec.JSON())), nil
		}
		if k.format == chunkJSON {
			return nil, err
		}
	}
	if !utf8.Valid(rec.Value) {
		return nil, errors.New("the value is not UTF-8 text")
	}
	return rec.Value, nil
}
