package fit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	avrojson "github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// typed is a schema and a way to draw its payloads.
type typed struct {
	schema *schema.Schema
	value  func(*rapid.T) string
}

func drawScalar(t *rapid.T) typed {
	of := func(s schema.Schema, write func(n int64) []byte) typed {
		return typed{&s, func(t *rapid.T) string { return string(write(rapid.Int64().Draw(t, "n"))) }}
	}
	temporal := func(kind schema.Kind, modulus int64) typed {
		return of(schema.Schema{Kind: kind}, func(n int64) []byte { return kind.AppendEpoch(nil, max(n%modulus, -(n%modulus))) })
	}
	return rapid.SampledFrom([]typed{
		of(schema.Schema{Kind: schema.Boolean}, func(n int64) []byte { return fmt.Append(nil, n > 0) }),
		of(schema.Schema{Kind: schema.Int16}, func(n int64) []byte { return fmt.Append(nil, int16(n)) }),
		of(schema.Schema{Kind: schema.Int64}, func(n int64) []byte { return fmt.Append(nil, n) }),
		of(schema.Schema{Kind: schema.Float64}, func(n int64) []byte { return schema.AppendFloat(nil, float64(int32(n))/7, 64) }),
		of(schema.Schema{Kind: schema.String}, func(n int64) []byte { return jsondoc.AppendString(nil, string(rune(uint8(n)))) }),
		of(schema.Schema{Kind: schema.Bytes}, func(n int64) []byte { return schema.AppendBytes(nil, fmt.Append(nil, n)) }),
		of(schema.Schema{Kind: schema.Enum, Symbols: []string{"A", "B"}}, func(n int64) []byte { return fmt.Appendf(nil, `"%c"`, 'A'+n&1) }),
		of(schema.Schema{Kind: schema.Decimal, Precision: 12, Scale: 2}, func(n int64) []byte { return fmt.Appendf(nil, "%d.25", int32(n)) }),
		temporal(schema.Date, 1<<22), temporal(schema.TimeMillis, 86_400e3), temporal(schema.TimestampMicros, 1<<62),
	}).Draw(t, "scalar")
}

func drawType(t *rapid.T, depth int) typed {
	var drawn typed
	switch shape := rapid.IntRange(0, 4).Draw(t, "shape"); {
	case depth == 0 || shape < 2:
		drawn = drawScalar(t)
	case shape == 2:
		item := drawType(t, depth-1)
		drawn = typed{&schema.Schema{Kind: schema.Array, Items: item.schema}, func(t *rapid.T) string {
			return "[" + strings.Join(rapid.SliceOfN(rapid.Custom(item.value), 0, 3).Draw(t, "items"), ",") + "]"
		}}
	case shape == 3:
		item := drawType(t, depth-1)
		drawn = typed{&schema.Schema{Kind: schema.Map, Items: item.schema}, func(t *rapid.T) string { return `{"k":` + item.value(t) + `}` }}
	default:
		drawn = drawRecord(t, depth-1)
	}
	if rapid.Bool().Draw(t, "has default") {
		changed := *drawn.schema
		changed.Default = drawn.value(t)
		drawn.schema = &changed
	}
	optional := rapid.Bool().Draw(t, "optional")
	return typed{drawn.schema.WithOptional(optional), func(t *rapid.T) string {
		if rapid.Bool().Draw(t, "null") && optional {
			return "null"
		}
		return drawn.value(t)
	}}
}

func drawRecord(t *rapid.T, depth int) typed {
	a, b := drawType(t, depth), drawType(t, depth)
	s := &schema.Schema{Kind: schema.Record, Name: "same.Name", Fields: []schema.Field{{Name: "a", Schema: a.schema}, {Name: "b", Schema: b.schema}}}
	return typed{s, func(t *rapid.T) string { return `{"a":` + a.value(t) + `,"b":` + b.value(t) + `}` }}
}

func viaAvro(t require.TestingT, s *schema.Schema, doc string) string {
	fitted, err := Fit(s, []byte(doc))
	require.NoError(t, err)
	codec, err := avrojson.Derive(fitted)
	require.NoError(t, err)
	data, err := codec.Encode(nil, []byte(doc))
	require.NoError(t, err)

	independent, err := avro.ParseWithCache(codec.String(), "", &avro.SchemaCache{})
	require.NoError(t, err, codec.String())
	require.NoError(t, avro.Unmarshal(independent, data, new(any)))

	codec, err = avrojson.Parse(codec.String())
	require.NoError(t, err)
	back, err := codec.Decode(nil, data, false)
	require.NoError(t, err)
	return string(back)
}

func viaConnect(t require.TestingT, s *schema.Schema, doc string) string {
	flat, err := Flat(s, []byte(doc))
	require.NoError(t, err)
	encoder, err := connect.NewEncoder(flat)
	require.NoError(t, err)
	envelope, err := encoder.Encode([]byte(doc))
	require.NoError(t, err)
	back, _, err := connect.NewDecoder(false).Decode(envelope)
	require.NoError(t, err)
	return string(back)
}

func TestAPayloadSurvivesWithItsSchemaOrWithout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := drawRecord(t, 3)
		doc := row.value(t)
		for _, s := range []*schema.Schema{row.schema, nil} {
			assert.Equal(t, doc, viaAvro(t, s, doc))
			assert.Equal(t, doc, viaConnect(t, s, doc))
		}

		fitted, err := Fit(row.schema, []byte(doc))
		require.NoError(t, err)
		before, _ := row.schema.MarshalJSON()
		after, _ := fitted.MarshalJSON()
		assert.Equal(t, string(before), string(after), "a schema that fits must not change")
	})
}

func TestTreesAndUnions(t *testing.T) {
	s, err := schema.Parse(`{"type":"record","name":"Tree","fields":[
		{"field":"v","type":"union","branches":[{"type":"int32"},{"type":"record","name":"A","fields":[{"field":"a","type":"date"}]}]},
		{"field":"kids","type":"array","items":{"type":"ref","name":"Tree"}}]}`)
	require.NoError(t, err)
	const doc = `{"v":{"a":"2020-01-31","new":true},"kids":[{"v":1,"kids":[]},{"v":2,"kids":[{"v":"text","kids":[]}]}]}`
	assert.Equal(t, doc, viaAvro(t, s, doc))
	assert.Equal(t, doc, viaConnect(t, s, doc))
}

func TestEqualResultsAreOnePointer(t *testing.T) {
	first, err := Fit(nil, []byte(`{"id":1}`))
	require.NoError(t, err)
	second, err := Fit(nil, []byte(`{"id":2}`))
	require.NoError(t, err)
	assert.Same(t, first, second)
}

func FuzzFit(f *testing.F) {
	f.Add([]byte(`{"a":[{"b":1},{"c":null}],"":1e400,"a":{}}`))
	f.Fuzz(func(t *testing.T, doc []byte) {
		s, err := Fit(nil, doc)
		require.Equal(t, jsondoc.Validate(doc) == nil, err == nil)
		if err != nil {
			return
		}
		codec, err := avrojson.Derive(s)
		require.NoError(t, err)
		_, err = avro.ParseWithCache(codec.String(), "", &avro.SchemaCache{})
		require.NoError(t, err)
		if data, err := codec.Encode(nil, doc); err == nil {
			_, err = codec.Decode(nil, data, false)
			require.NoError(t, err)
		}
	})
}
