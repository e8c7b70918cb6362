package shape

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// example is one message through one processor. It gives want, or fails.
type example struct {
	name, config string
	in, schema   string
	want         []string
	wantSchema   string
	fails        string
}

// afterFailure is what a failed message keeps of its payload.
func afterFailure(processor, payload string) string {
	if strings.HasPrefix(processor, "obfuscate") {
		return ""
	}
	return payload
}

func run(t *testing.T, processor string, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			msg := plugintest.Message(e.in)
			if e.schema != "" {
				msg.MetaSetMut(record.MetaSchema, e.schema)
			}
			out := plugintest.Processor(t, processor+": {"+e.config+"}").Process(msg)
			if e.fails != "" {
				assert.Equal(t, []string{afterFailure(processor, e.in)}, plugintest.Payloads(out))
				assert.ErrorContains(t, out[0].GetError(), e.fails)
				return
			}
			require.Len(t, out, len(e.want))
			for i, got := range out {
				require.NoError(t, got.GetError())
				assert.Equal(t, e.want[i], string(plugintest.Payload(got)))
				if e.wantSchema != "" {
					assert.JSONEq(t, e.wantSchema, schemaOf(t, got))
				}
			}
		})
	}
}

func schemaOf(t *testing.T, msg *service.Message) string {
	s, err := record.Value.Schema(plugin.RecordOf(msg))
	require.NoError(t, err)
	text, err := json.Marshal(s)
	require.NoError(t, err)
	return string(text)
}

func one(payload string) []string { return []string{payload} }

func recordOf(fields string) string { return `{"type":"record","fields":[` + fields + `]}` }

const linkedList = `{"type":"record","name":"Node","fields":[{"field":"V","type":"date"},{"field":"Next","type":"ref","name":"Node","optional":true}]}`

func TestFlatten(t *testing.T) {
	collections := recordOf(`{"field":"m","type":"map","items":{"type":"int32"}},{"field":"l","type":"array","optional":true,"items":{"type":"int32"}},{"field":"n","type":"int32","default":7}`)
	reused := `{"field":"x","type":"int32"}`
	for level := range 30 {
		reused = fmt.Sprintf(`{"field":"a","type":"record","name":"R%d","fields":[%s]},{"field":"b","type":"ref","name":"R%[1]d"}`, level, reused)
	}
	run(t, "flatten", []example{
		{name: "names", in: `{"a":{"Größe-x":1,"\u00e9😀":2}}`, want: one(`{"a_Gr__e_x":1,"a___":2}`)},
		{name: "XML text", in: `{"#text":"r","p":{"c":"EUR","#text":"5"}}`, want: one(`{"_text":"r","p_c":"EUR","p":"5"}`)},
		{name: "order and digits", in: "\ufeff" + `{"z":1.10,"a":{"b":{"c":12345678901234567890}}}`, want: one(`{"z":1.10,"a_b_c":12345678901234567890}`)},
		{name: "collections", in: `{"l":[1, {"a b": "c d"}],"e":{ },"n":{"e":{}}}`, want: one(`{"l":"[1,{\"a b\":\"c d\"}]","e":"{}","n_e":"{}"}`)},
		{name: "discarded", config: "discard_collections: true", in: `{"l":[1],"e":{},"a":1}`, want: one(`{"a":1}`)},
		{name: "undeclared nulls", in: `{"a":null,"b":{"c":null}}`, want: one(`{}`)},
		{
			name: "a null record nulls its leaves", in: `{"payload":{"a_map":null}}`, want: one(`{"payload_a_map_a_string":null}`),
			schema:     recordOf(`{"field":"payload","type":"record","fields":[{"field":"a_map","type":"record","optional":true,"fields":[{"field":"a_string","type":"string"}]}]}`),
			wantSchema: recordOf(`{"field":"payload_a_map_a_string","type":"string","optional":true}`),
		},
		{
			name: "declared collections", schema: collections, in: `{"m":{"k":1},"l":null,"n":1}`, want: one(`{"m":"{\"k\":1}","l":null,"n":1}`),
			wantSchema: recordOf(`{"field":"m","type":"string","optional":true},{"field":"l","type":"string","optional":true},{"field":"n","type":"int32","optional":true,"default":7}`),
		},
		{
			name: "declared and discarded", config: "discard_collections: true", schema: collections, in: `{"m":{"k":1},"l":null,"n":1}`, want: one(`{"n":1}`),
			wantSchema: recordOf(`{"field":"n","type":"int32","optional":true,"default":7}`),
		},
		{name: "stale schema", schema: collections, in: `{"m":5,"n":{"x":1},"new":{"y":2}}`, want: one(`{"m":5,"n_x":1,"new_y":2}`)},
		{
			name: "recursive schema", schema: linkedList, in: `{"V":"2020-01-31","Next":null}`, want: one(`{"V":"2020-01-31","Next_V":null}`),
			wantSchema: `{"type":"record","name":"Node","partial":true,"fields":[{"field":"V","type":"date","optional":true},{"field":"Next_V","type":"date","optional":true}]}`,
		},
		{
			name: "union", in: `{"u":{"d":"2020-01-31"}}`, want: one(`{"u_d":"2020-01-31"}`),
			schema:     recordOf(`{"field":"u","type":"union","branches":[{"type":"int32"},` + recordOf(`{"field":"d","type":"date"}`) + `]}`),
			wantSchema: recordOf(`{"field":"u","type":"int32","optional":true},{"field":"u_d","type":"date","optional":true}`),
		},
		{name: "collision", in: `{"a":{"b":1},"a_b":2}`, fails: `two fields give the column #1, the later as column #2`},
		{name: "declared collision", schema: recordOf(`{"field":"a_b","type":"int32"}`), in: `{"a":{"b":1},"a_b":2}`, fails: `two fields give the column "a_b"`},
		{name: "schema whose names multiply", in: `{}`, fails: "column names pass the limit of 64 MiB",
			schema: recordOf(`{"field":"` + strings.Repeat("k", 1<<16) + `","type":"record","fields":[` + reused + `]}`)},
		{name: "empty name", in: `{"a":{"":1}}`, fails: "empty name"},
		{name: "not an object", in: `[{"a":1}]`, fails: "expected an object, found an array"},
		{name: "schema that unfolds for ever", schema: recordOf(reused), in: `{}`, fails: "limit of 100000 fields"},
		{name: "names that multiply", in: `{"` + strings.Repeat("k", 1<<20) + `":{` + strings.Repeat(`"a":1,`, 99) + `"a":1}}`, fails: "limit of 64 MiB"},
	})
}

func TestLowercaseKeys(t *testing.T) {
	run(t, "lowercase_keys", []example{
		{name: "at any depth", in: `{"ID": 1.0, "Ä\u0042":[{"X":"Keep"},[]],"O":{"ID":null}}`, want: one(`{"id":1.0,"äb":[{"x":"Keep"},[]],"o":{"id":null}}`)},
		{
			name: "map keys are data", in: `{"M":{"Key":{"F":1},"KEY":{"F":2}}}`, want: one(`{"m":{"Key":{"f":1},"KEY":{"f":2}}}`),
			schema:     recordOf(`{"field":"M","type":"map","default":{"K":{"F":0}},"items":` + recordOf(`{"field":"F","type":"int32"}`) + `}`),
			wantSchema: recordOf(`{"field":"m","type":"map","default":{"K":{"f":0}},"items":` + recordOf(`{"field":"f","type":"int32"}`) + `}`),
		},
		{
			name: "recursive schema", schema: linkedList, in: `{"Next":{"Next":null}}`, want: one(`{"next":{"next":null}}`),
			wantSchema: strings.NewReplacer(`"V"`, `"v"`, `"Next"`, `"next"`).Replace(linkedList),
		},
		{name: "collision", in: `{"a":{"Id":1,"x":{},"ID":2}}`, fails: `the object that ends at byte 27`},
		{name: "declared collision", schema: recordOf(`{"field":"Id","type":"int32"}`), in: `{"Id":1,"ID":2}`, fails: `both "id"`},
	})
}

func TestExplode(t *testing.T) {
	element := recordOf(`{"field":"i","type":"int32"}`)
	rows := []string{`{"i":1}`, `{"i":2}`}
	run(t, "explode", []example{
		{name: "bare", in: `[{"i":1}, {"i":2}]`, want: rows, schema: `{"type":"array","items":` + element + `}`, wantSchema: element},
		{name: "wrapped", in: `{"items":[{"i":1},{"i":2}]}`, want: rows, schema: recordOf(`{"field":"items","type":"array","items":` + element + `}`), wantSchema: element},
		{name: "stale schema", in: `[{"i":1},{"i":2}]`, want: rows, schema: element, wantSchema: "null"},
		{name: "empty", in: `[]`},
		{name: "wrapped and empty", in: `{"items":[]}`},
		{name: "wrapped and null", in: `{"items":null}`},
		{name: "a second field would be lost", in: `{"items":[{"i":1}],"id":1}`, fails: "only field"},
		{name: "no field", in: `{}`, fails: "only field"},
		{name: "no list", in: `{"i":1}`, fails: "only field"},
		{name: "scalar element", in: `[{"i":1},2]`, fails: "element 2 of the list is a number"},
	})
}

func TestJSONChunks(t *testing.T) {
	chunks := func(first, second string) []string {
		return one(`{"payload_chunk1":` + first + `,"payload_chunk2":` + second + `}`)
	}
	run(t, "json_chunks", []example{
		{
			name: "JSON", config: "chunks: 2, chunk_bytes: 5", in: `{"": "y"}`, want: chunks(`"{\"\":\""`, `"y\"}"`),
			wantSchema: recordOf(`{"field":"payload_chunk1","type":"string","optional":true},{"field":"payload_chunk2","type":"string","optional":true}`),
		},
		{name: "text", config: "chunks: 2, chunk_bytes: 2", in: `aé`, want: chunks(`"a"`, `"é"`)},
		{name: "a JSON string", config: "chunks: 2, chunk_bytes: 2", in: `"a\u00e9"` + "\n", want: chunks(`"a"`, `"é"`)},
		{name: "verbatim", config: "chunks: 2, chunk_bytes: 9, format: STRING", in: `[1, 2]`, want: chunks(`"[1, 2]"`, `null`)},
		{name: "empty text", config: "chunks: 2, chunk_bytes: 2", in: ``, want: chunks(`""`, `null`)},
		{name: "not JSON", config: "chunks: 2, chunk_bytes: 9, format: json", in: `{"a"`, fails: "invalid JSON"},
		{name: "not text", config: "chunks: 2, chunk_bytes: 9", in: "a\xff", fails: "not UTF-8"},
		{name: "overflow", config: "chunks: 2, chunk_bytes: 3", in: `{"a":12}`, fails: "has 8 bytes, but 2 chunks of 3 bytes hold 6"},
		{name: "overflow by a character", config: "chunks: 2, chunk_bytes: 2", in: `aéb`, fails: "has 4 bytes, but 2 chunks of 2 bytes hold only 3"},
	})
}

func TestChunksJoinToTheText(t *testing.T) {
	const chunks, size = 40, 5
	p := plugintest.Processor(t, fmt.Sprintf("json_chunks: {chunks: %d, chunk_bytes: %d, format: string}", chunks, size))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringN(0, chunks, -1).Draw(t, "text")
		out := p.One(plugintest.Message(text))
		require.NoError(t, out.GetError())
		var columns map[string]string
		require.NoError(t, json.Unmarshal(plugintest.Payload(out), &columns))
		var joined strings.Builder
		for i := range chunks {
			chunk := columns[fmt.Sprint("payload_chunk", i+1)]
			require.True(t, len(chunk) <= size && utf8.ValidString(chunk))
			joined.WriteString(chunk)
		}
		require.Equal(t, text, joined.String())
	})
}

func TestRefusedConfigurations(t *testing.T) {
	for config, want := range map[string]string{
		"json_chunks: {chunks: 0, chunk_bytes: 1}":    "chunks: must be at least 1",
		"json_chunks: {chunks: 5001, chunk_bytes: 1}": "chunks: must be at most 5000",
		"json_chunks: {chunks: 1, chunk_bytes: 0}":    "chunk_bytes: must be at least 1",
		"obfuscate: {fields: []}":                     "at least one field",
		"obfuscate: {fields: [a.b, a]}":               `"a.b" lies inside "a"`,
		"obfuscate: {fields: [a..b]}":                 "empty segment",
		"obfuscate: {fields: [a], method: md5}":       "md5",
		"obfuscate: {fields: [a], method: sha512}":    "needs a salt",
	} {
		name, fields, _ := strings.Cut(config, ": ")
		_, err := plugintest.Lint(t, name, fields)
		assert.ErrorContains(t, err, want, config)
	}
}

func FuzzProcessorsWriteJSON(f *testing.F) {
	f.Add(`{"a":{"b":"s","É":{}},"l":["x",null]}`)
	f.Add(` {"l" : [ {"i":1} ] } `)
	f.Fuzz(func(t *testing.T, payload string) {
		for _, config := range []string{"flatten: {}", "lowercase_keys: {}", "explode: {}", "json_chunks: {chunks: 9, chunk_bytes: 9}", "obfuscate: {fields: [a.b, l.value]}",
			"obfuscate: {fields: [a_b, l, x.value.i], match_columns: true, in_rows: true, ignore_case: true}"} {
			for _, msg := range plugintest.Processor(t, config).Process(plugintest.Message(payload)) {
				if got := string(plugintest.Payload(msg)); msg.GetError() != nil {
					require.Equal(t, afterFailure(config, payload), got)
				} else if got != payload {
					require.True(t, json.Valid([]byte(got)), "%q", got)
				}
			}
		}
	})
}
