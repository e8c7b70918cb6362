package template

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/schema"
)

func TestSchemaFollowsCopies(t *testing.T) {
	at, day := &schema.Schema{Kind: schema.TimestampMicros}, &schema.Schema{Kind: schema.Date}
	arrayOf := func(items *schema.Schema) *schema.Schema { return &schema.Schema{Kind: schema.Array, Items: items} }
	record := func(name string, s *schema.Schema) *schema.Schema {
		return &schema.Schema{Kind: schema.Record, Fields: []schema.Field{{Name: name, Schema: s}}}
	}
	order := record("at", at).WithField("lines", arrayOf(record("due", day)))
	partial := record(`"when"`, at)
	partial.Partial = true

	compiler, err := NewCompiler(DefaultSyntax)
	require.NoError(t, err)
	for _, c := range []struct {
		template string
		options  Options
		want     *schema.Schema
	}{
		{template: `"{{$this}}"`, want: order},
		{template: `{"at":"at {{at}}"}`, want: record("at", &schema.Schema{Kind: schema.String})},
		{template: `{"\"when\"":"{{at}}","at":1,"{{at}}":"{{at}}","x":"{{unknown}}"}`, want: partial},
		{template: `"{{lines.0.due}}"`, want: day},
		{template: `{"{{#map lines}}":{"d":"{{due}}"}}`, want: arrayOf(record("d", day))},
		{template: `{"{{#map lines}}":"{{$parent.at}}"}`, want: arrayOf(at)},
		{template: `{"{{#map lines}}":"{{$index}}"}`, want: arrayOf(&schema.Schema{Kind: schema.Int64})},
		{template: `{"{{#flatmap lines}}":{"{{#map $root.lines}}":"{{due}}"}}`, want: arrayOf(day)},
		{template: `{"{{#map lines}}":"{{at}}"}`},
		{template: `{"{{#map lines}}":"{{at}}"}`, options: Options{SearchEnclosing: true}, want: arrayOf(at)},
		{template: `"{{at}}"`, options: Options{Defaults: map[string]jsontext.Value{"at": jsontext.Value(`"never"`)}}},
		{template: `"{{at}}"`, options: Options{Defaults: map[string]jsontext.Value{"at": jsontext.Value(`null`)}}, want: at.WithOptional(true)},
	} {
		compiled, err := compiler.Compile([]byte(c.template), c.options)
		require.NoError(t, err)
		assert.Equal(t, c.want, compiled.Schema(order), c.template)
	}
}
