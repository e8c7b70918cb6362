package ems

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	_ "github.com/nekton/nekton/plugins"
)

// outcome is all that left a pipeline.
type outcome struct {
	uploads  []standin.Upload
	failures []error
	log      string
}

// deliver sends a batch through processors and the output, inside this process.
func deliver(t *testing.T, processors []string, fields string, batch ...*service.Message) outcome {
	ems := standin.New(authorization)
	front := httptest.NewServer(ems)
	defer front.Close()
	var o outcome
	batch = plugintest.FromKafka(t.Context(), fault.Skip, batch...)
	for _, config := range processors {
		p := plugintest.Processor(t, config)
		batch = p.Process(batch...)
		p.Close()
		o.log += p.Log.String()
	}
	out := plugintest.Output(t, fmt.Sprintf("ems: {endpoint: %q, authorization: %s, table: %s, %s}", front.URL+standin.Path, authorization, table, fields))
	if len(batch) > 0 {
		o.failures = out.Write(batch...)
	}
	out.Close()
	o.uploads, o.log = ems.Uploads(), o.log+out.Log.String()
	return o
}

func TestShapedRows(t *testing.T) {
	const flatten, nested = "flatten: {}", `{"a":{"b":"s"}}`
	for _, c := range []struct {
		processors []string
		payload    string
		want       standin.Row
	}{
		{nil, `{"a":1}`, standin.Row{"a": "1"}},
		{[]string{"obfuscate: {fields: [a.b]}"}, nested, standin.Row{"a.b": "*****"}},
		{[]string{"obfuscate: {fields: [a.b]}", flatten}, nested, standin.Row{"a_b": "*****"}},
		{[]string{flatten, "obfuscate: {fields: [a_b]}"}, nested, standin.Row{"a_b": "*****"}},
		{[]string{"obfuscate: {fields: [a.value]}", flatten}, `{"a":["s"]}`, standin.Row{"a": `["*****"]`}},
		{[]string{"lowercase_keys: {}", "obfuscate: {fields: [email]}"}, `{"EMAIL":"s"}`, standin.Row{"email": "*****"}},
		{[]string{"obfuscate: {fields: [a.b]}", "json_chunks: {chunks: 2, chunk_bytes: 99}"}, nested, standin.Row{"payload_chunk1": `{"a":{"b":"*****"}}`}},
		{[]string{"json_chunks: {chunks: 2, chunk_bytes: 5}"}, `{"":"y"}`, standin.Row{"payload_chunk1": `{"":"`, "payload_chunk2": `y"}`}},
	} {
		o := deliver(t, c.processors, bare, plugintest.Message(c.payload))
		require.NoError(t, errors.Join(o.failures...))
		assert.Equal(t, []standin.Row{c.want}, o.uploads[0].Rows, c.processors)
	}
}

func TestANullRecordGivesNullColumns(t *testing.T) {
	o := deliver(t, []string{"flatten: {}"}, bare, plugintest.Message(`{"payload":{"a_map":null}}`, record.MetaSchema,
		`{"type":"record","fields":[{"field":"payload","type":"record","fields":[
			{"field":"a_map","type":"record","optional":true,"fields":[{"field":"a_string","type":"string"}]}]}]}`))
	require.Len(t, o.uploads, 1)
	assert.Equal(t, []standin.Column{{Name: "payload_a_map_a_string", Type: "STRING"}}, o.uploads[0].Columns)
	assert.Equal(t, []standin.Row{{}}, o.uploads[0].Rows)
}

// document is random JSON. Every string in it is unique, and known by its path.
// Its paths are joined with slashes, since a name may hold a dot.
type document struct {
	t       *rapid.T
	strings map[string]string // to its path
	paths   []string          // of every value
}

func (d *document) object(path string, depth int) string {
	var members []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "value", "a_b", "a.b", "é"}), 1, 3, rapid.ID).Draw(d.t, "names") {
		spelt := strings.ReplaceAll(name, "b", rapid.SampledFrom([]string{"b", `\u0062`}).Draw(d.t, "spelling"))
		members = append(members, `"`+spelt+`": `+d.value(path+"/"+name, depth))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (d *document) list(path string, item func(path string) string) string {
	items := make([]string, rapid.IntRange(0, 3).Draw(d.t, "length"))
	for i := range items {
		items[i] = item(path + "/value")
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (d *document) value(path string, depth int) string {
	d.paths = append(d.paths, path[1:])
	switch kind := rapid.IntRange(0, 7).Draw(d.t, "kind"); {
	case kind == 7:
		return rapid.SampledFrom([]string{"null", "1", "true"}).Draw(d.t, "scalar")
	case kind == 6 && depth > 0:
		return d.list(path, func(path string) string { return d.value(path, depth-1) })
	case kind >= 4 && depth > 0:
		return d.object(path, depth-1)
	}
	text := fmt.Sprintf("QQ%dZZ", len(d.strings))
	d.strings[text] = path[1:]
	return `"` + text + `"`
}

// targets draws paths that do not overlap.
func (d *document) targets() (paths []string) {
	candidates := append(slices.Sorted(maps.Values(d.strings)), append(d.paths, "absent")...)
	for _, path := range rapid.SliceOfN(rapid.SampledFrom(candidates), 1, 3).Draw(d.t, "paths") {
		path = strings.ReplaceAll(path, "/", ".")
		if !slices.ContainsFunc(paths, func(other string) bool {
			return strings.HasPrefix(path+".", other+".") || strings.HasPrefix(other, path+".")
		}) {
			paths = append(paths, path)
		}
	}
	return paths
}

// leadsTo reports whether a target is the value at path, or one around it.
func leadsTo(target, path string) bool {
	return strings.HasPrefix(strings.ReplaceAll(path, "/", "."), target) && (path + "/")[len(target)] == '/'
}

// mayLeadTo is leadsTo for a target that names more or fewer arrays than path has.
func mayLeadTo(target, path string) bool {
	names := func(path string) string {
		segments := strings.Split(strings.ReplaceAll(path, "/", "."), ".")
		return strings.Join(append(slices.DeleteFunc(segments, func(segment string) bool { return segment == "value" }), ""), ".")
	}
	return strings.HasPrefix(names(path), names(target))
}

// rowsAsText shows what compression and chunking would hide from a search.
func rowsAsText(t require.TestingT, file []byte) string {
	columns, rows, err := standin.ReadFile(file)
	require.NoError(t, err)
	text := string(file)
	for _, row := range rows {
		for _, column := range columns {
			text += row[column.Name]
		}
	}
	return text
}

func TestNoTargetedStringGetsOut(t *testing.T) {
	const flatten, explode, chunks = "flatten: {}", "explode: {}", "json_chunks: {chunks: 60, chunk_bytes: 7}"
	var masked, refused, untouched int
	rapid.Check(t, func(rt *rapid.T) {
		after := rapid.SampledFrom([][]string{{flatten}, {chunks}, {explode, flatten}, {explode, chunks}, {explode}, nil}).Draw(rt, "processors")
		d := &document{t: rt, strings: map[string]string{}}
		var payload string
		if slices.Contains(after, explode) {
			payload = `{"a":` + d.list("/a", func(path string) string { return d.object(path, 1) }) + `}`
		} else {
			payload = d.object("", 2)
		}
		if rapid.IntRange(0, 9).Draw(rt, "damage") == 9 {
			payload = payload[:rapid.IntRange(1, len(payload)-1).Draw(rt, "cut")]
		}
		targets, dir := d.targets(), t.TempDir()
		obfuscate := fmt.Sprintf("obfuscate: {fields: [%s], salt: x, method: %s}", strings.Join(targets, ","), rapid.SampledFrom([]string{"fix", "sha1", "sha512"}).Draw(rt, "method"))
		o := deliver(t, append([]string{obfuscate}, after...), fmt.Sprintf("error_policy: continue, keep_files: true, tmp_dir: %q", dir), plugintest.Message(payload))

		escaped := fmt.Sprint(o.log, o.failures)
		for _, upload := range o.uploads {
			escaped += rowsAsText(rt, upload.File)
		}
		kept, err := fs.Glob(os.DirFS(dir), "*/*/*/*.parquet")
		require.NoError(rt, err)
		require.GreaterOrEqual(rt, len(kept), len(o.uploads))
		for _, name := range kept {
			file, err := fs.ReadFile(os.DirFS(dir), name)
			require.NoError(rt, err)
			escaped += rowsAsText(rt, file)
		}

		failed := errors.Join(o.failures...) != nil
		for text, path := range d.strings {
			switch {
			case slices.ContainsFunc(targets, func(target string) bool { return leadsTo(target, path) }):
				require.NotContains(rt, escaped, text, path)
				if failed {
					refused++
				} else {
					masked++
				}
			case !failed && !slices.ContainsFunc(targets, func(target string) bool { return mayLeadTo(target, path) }):
				require.Contains(rt, escaped, text, "the search finds what is not targeted")
				untouched++
			}
		}
	})
	assert.NotContains(t, []int{masked, refused, untouched}, 0, "each outcome occurs")
}
