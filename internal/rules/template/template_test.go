package template

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
)

func render(syntax Syntax, options Options, source, doc string) (string, error) {
	c, err := NewCompiler(syntax)
	if err != nil {
		return "", err
	}
	t, err := c.Compile([]byte(source), options)
	if err != nil {
		return "", err
	}
	result, err := t.Render(NewDocument([]byte(doc)), new(record.Record))
	return string(result), err
}

// vectorSyntax is a Syntax under the names that the vectors use.
type vectorSyntax struct{ Start, End, FieldSeparator, MetaPrefix, ThisIdentifier, CommandPrefix string }

type vector struct {
	Name                  string
	Template, Doc, Result json.RawMessage
	Syntax                vectorSyntax
	Error                 bool
}

func readVectors(t testing.TB) (vectors []vector) {
	data, err := os.ReadFile("testdata/templates.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		v := vector{Syntax: vectorSyntax(DefaultSyntax)}
		require.NoError(t, json.Unmarshal(line, &v))
		vectors = append(vectors, v)
	}
	require.Len(t, vectors, 63)
	return vectors
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		t.Run(v.Name, func(t *testing.T) {
			got, err := render(Syntax(v.Syntax), Options{}, string(v.Template), string(v.Doc))
			if v.Error {
				require.Error(t, err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, string(v.Result), got)
		})
	}
}

func TestRender(t *testing.T) {
	const order = `{"id":"A","tax":2,"lines":[{"sku":"x","parts":["p","q"]},{"sku":"y","tax":0,"parts":["r"]}]}`
	defaults := func(path, value string) Options {
		return Options{Defaults: map[string]jsontext.Value{path: jsontext.Value(value)}}
	}
	enclosing := Options{SearchEnclosing: true}
	for _, c := range []struct {
		name, template, doc, want string
		options                   Options
	}{
		{name: "dollar and backslash in a value", template: `"<{{s}}>"`, doc: `{"s":"$1 \\ $"}`, want: `"<$1 \\ $>"`},
		{name: "paths are not JSON pointers", template: `["{{a/b}}","{{~0}}","{{~1}}"]`, doc: `{"a":{"b":0},"a/b":1,"~0":2,"~1":3,"~":0,"/":0}`, want: `[1,2,3]`},
		{name: "array index", template: `"{{lines.1.parts.0}}"`, doc: order, want: `"r"`},
		{name: "containers as text", template: `"={{v}}"`, doc: `{"v": {"a": [1, 1e3, "\u00e9\""], "b": null}}`, want: `"={\"a\":[1,1000.0,\"é\\\"\"],\"b\":null}"`},
		{name: "floats as Java writes them", template: `{"{{#map $this}}":"{{$this}} "}`, doc: `[1e7,9999999.0,0.001,0.00099,-0.0,-0,1.50,1e999,123456789012345678901234567890]`,
			want: `["1.0E7 ","9999999.0 ","0.001 ","9.9E-4 ","-0.0 ","0 ","1.5 ","Infinity ","123456789012345678901234567890 "]`},
		{name: "a copy keeps number text and drops white space", template: `"{{$this}}"`, doc: "{ \"n\" : 1.50,\r\n \"s\": \"a b\" }\n", want: `{"n":1.50,"s":"a b"}`},
		{name: "the last of a document's repeated keys", template: `"{{a}}"`, doc: `{"a":1,"\u0061":2}`, want: `2`},
		{name: "a repeated key keeps its first place", template: `{"a":1,"b":2,"{{k}}":3,"b":4}`, doc: `{"k":"a"}`, want: `{"a":3,"b":4}`},
		{name: "flatmap over spaced empty arrays", template: `{"{{#flatmap g}}":"{{$this}}"}`, doc: `{"g":[[ ],[ 1 ],[ ],[2]]}`, want: `[1,2]`},
		{name: "a key with two placeholders is no command", template: `{"{{#a}} {{b}}":1}`, doc: `{"#a":1,"b":2}`, want: `{"1 2":1}`},

		{name: "parent, root and index", doc: order, want: `["A x 0.0 p","A x 0.1 q","A y 1.0 r"]`,
			template: `{"{{#flatmap lines}}":{"{{#map parts}}":"{{$root.id}} {{$parent.sku}} {{$parent.$index}}.{{$index}} {{$this}}"}}`},
		{name: "grandparent", template: `{"{{#flatmap lines}}":{"{{#map parts}}":"{{$parent.$parent.id}}"}}`, doc: order, want: `["A","A","A"]`},
		{name: "index is a number", template: `{"{{#map lines}}":"{{$index}}"}`, doc: order, want: `[0,1]`},
		{name: "real fields named like the new ones still win", template: `{"{{#map l}}":["{{$index}}","{{$root.a}}"]}`, doc: `{"a":0,"l":[{"$index":"i","$root":{"a":"r"}}]}`, want: `[["i","r"]]`},
		{name: "enclosing fields", template: `{"{{#map lines}}":"{{id}}{{tax}}"}`, doc: order, options: enclosing, want: `["A2","A0"]`},
		{name: "default for a missing field", template: `["{{a.b}}","<{{a.b}}>"]`, doc: `{}`, options: defaults("a.b", `7`), want: `[7,"<7>"]`},
		{name: "null needs no default", template: `"{{a}}"`, doc: `{"a":null}`, options: defaults("a", `7`), want: `null`},
		{name: "default for a non-array", template: `{"{{#map a}}":"{{$this}}"}`, doc: `{"a":null}`, options: defaults("a", `[ 1 ]`), want: `[1]`},
		{name: "default for a container as key", template: `{"{{a}}":1}`, doc: `{"a":[]}`, options: defaults("a", `"k"`), want: `{"k":1}`},
		{name: "default for a flatmap body", template: `{"{{#flatmap l}}":"{{p}}"}`, doc: `{"l":[{"p":1},{"p":[2]}]}`, options: defaults("p", `[]`), want: `[2]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := render(DefaultSyntax, c.options, c.template, c.doc)
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestMismatches(t *testing.T) {
	const doc = `{"s":"secret","l":[{"n":1}],"o":{}}`
	for source, want := range map[string]string{
		`"{{o.x}}"`:                    `"o.x" is missing`,
		`"{{ s }}"`:                    "spaces inside the delimiters",
		`"{{s.x}}"`:                    "leads into a string",
		`"{{l.n}}"`:                    "leads into an array",
		`"{{l.00}}"`:                   "leads into an array",
		`"{{$index}}"`:                 "outside the outermost map",
		`"{{$parent.s}}"`:              "outside the outermost map",
		`{"{{#map l}}":"{{s}}"}`:       "through the parent or the root",
		`{"{{#map s}}":1}`:             `"s" is a string, not an array`,
		`{"{{o}}":1}`:                  `"o" is an object, which cannot be a key`,
		`{"{{#flatmap l}}":"n={{n}}"}`: "must give an array",
	} {
		_, err := render(DefaultSyntax, Options{}, source, doc)
		require.ErrorIs(t, err, ErrMismatch, source)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err := render(DefaultSyntax, Options{SearchEnclosing: true}, `{"{{#map l}}":"{{$this.s}}"}`, doc)
	assert.ErrorIs(t, err, ErrMismatch, "$this never looks outwards")
}

func TestCompileErrors(t *testing.T) {
	c, err := NewCompiler(DefaultSyntax)
	require.NoError(t, err)
	for source, want := range map[string]string{
		`[{"{{#each a}}":1}]`:     "use #map or #flatmap",
		`{"{{#map a}}":1,"b":2}`:  "must be the only key",
		`{"a":`:                   "invalid JSON",
		strings.Repeat("[", 1000): "nested deeper",
	} {
		_, err := c.Compile([]byte(source), Options{})
		assert.ErrorContains(t, err, want)
	}
	_, err = c.Compile([]byte(`"{{name}}"`), Options{Defaults: map[string]jsontext.Value{"Name": jsontext.Value(`1`)}})
	assert.ErrorContains(t, err, `default for "Name"`)
	_, err = NewCompiler(Syntax{})
	assert.ErrorContains(t, err, "must not be empty")
}

func TestNestedMapsAreBounded(t *testing.T) {
	doc := fmt.Sprintf(`{"l":[0,0,0,0,0,0,0,0,0,0],"s":%q}`, strings.Repeat("x", 1<<20))
	nest := func(body string) string {
		return strings.Repeat(`{"{{#flatmap $root.l}}":`, 30) + body + strings.Repeat("}", 30)
	}
	_, err := render(DefaultSyntax, Options{}, nest(`["{{$root.s}}"]`), doc)
	assert.EqualError(t, err, "the result is larger than the limit of 64 MiB")
	_, err = render(DefaultSyntax, Options{}, nest(`[]`), doc)
	assert.ErrorIs(t, err, errTooManySteps)
}

func TestTextSurvivesInterpolation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`{}$\"s`))))).Draw(t, "texts")
		doc, err := json.MarshalIndent(texts, "", " ")
		require.NoError(t, err)
		got, err := render(DefaultSyntax, Options{}, `{"{{#flatmap $this}}":[{"{{$this}}":"<{{$this}}>"}]}`, string(doc))
		require.NoError(t, err)
		var objects []map[string]string
		require.NoError(t, json.Unmarshal([]byte(got), &objects))
		require.Len(t, objects, len(texts))
		for i, text := range texts {
			assert.Equal(t, map[string]string{text: "<" + text + ">"}, objects[i])
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, v := range readVectors(f) {
		f.Add(string(v.Template), string(v.Doc), v.Syntax.Start, v.Syntax.End)
	}
	f.Fuzz(func(t *testing.T, source, doc, start, end string) {
		if jsondoc.Validate([]byte(doc)) != nil {
			return
		}
		syntax := DefaultSyntax
		syntax.Start, syntax.End = start, end
		if got, err := render(syntax, Options{SearchEnclosing: true}, source, doc); err == nil {
			require.True(t, json.Valid([]byte(got)), got)
		}
	})
}
