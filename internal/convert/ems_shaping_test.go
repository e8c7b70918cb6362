package convert

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// randomRow returns an object whose one string is "abc", its schema, and every
// path by which the connector, its manual or a user would name that string.
func randomRow(t *rapid.T, flattens bool) (row, schema string, spellings []string) {
	row, schema = `"abc"`, `"type":"string"`
	var path []string
	for level := range rapid.IntRange(1, 3).Draw(t, "depth") {
		switch rapid.IntRange(0, 5).Draw(t, "array") {
		case 0:
			path = append([]string{"value"}, path...)
			fallthrough
		case 1: // which the path does not name
			if level > 0 || len(path) > 0 {
				row, schema = "["+row+"]", `"type":"array","items":{`+schema+`}`
			}
		case 2: // which this record does not have
			path = append([]string{"value"}, path...)
		}
		name := rapid.SampledFrom([]string{"a", "b", "a_b", "c-d"}).Draw(t, "name")
		row, path = fmt.Sprintf("{%q:%s}", name, row), append([]string{name}, path...)
		if rapid.Bool().Draw(t, "map") {
			schema = `"type":"map","items":{` + schema + `}`
		} else {
			schema = fmt.Sprintf(`"type":"record","fields":[{"field":%q,%s}]`, name, schema)
		}
	}
	spellings = []string{strings.Join(path, ".")}
	if flattens && !slices.Contains(path, "value") {
		spellings = append(spellings, strings.ReplaceAll(strings.Join(path, "_"), "-", "_"))
	}
	return row, schema, spellings
}

func TestAFieldIsMaskedOnceHoweverItIsNamed(t *testing.T) {
	const once = "0d3ced9bec10a777aec23ccc353a8c08a633045e" // the connector's SHA-1 of "abc"
	rapid.Check(t, func(r *rapid.T) {
		config := "obfuscation.method=sha1\n" + rapid.SampledFrom([]string{
			"flattener.enable=true", "flattener.enable=false", "flattener.jsonblob.chunks=1\ndata.fallback.varchar.length=999",
		}).Draw(r, "shape")
		value, schema, spellings := randomRow(r, strings.HasSuffix(config, "true"))
		if wrapper := rapid.SampledFrom([]string{"none", "bare", "messages", "items"}).Draw(r, "wrapper"); wrapper != "none" {
			config, value = config+"\nexplode.mode=LIST\nembed.kafka.metadata=false", "["+value+"]"
			schema = `"type":"array","items":{` + schema + `}`
			through := "value." + spellings[0]
			if wrapper != "bare" {
				value, through = fmt.Sprintf("{%q:%s}", wrapper, value), wrapper+"."+through
				schema = fmt.Sprintf(`"type":"record","fields":[{"field":%q,%s}]`, wrapper, schema)
			}
			spellings = append(spellings, through)
		}
		paths := rapid.SliceOfN(rapid.SampledFrom(spellings), 1, 3).Draw(r, "paths")
		text, findings := example{config: emsWith(config + "\nobfuscation.fields=" + strings.Join(paths, ","))}.convert(r)
		require.False(r, findings.Refused(), findings.String())

		var converted struct {
			Pipeline struct{ Processors []yaml.Node }
		}
		require.NoError(r, yaml.Unmarshal([]byte(text), &converted))
		batch := service.MessageBatch{plugintest.Message(value)}
		if rapid.Bool().Draw(r, "has a schema") {
			batch[0].MetaSetMut(record.MetaSchema, "{"+schema+"}")
		}
		for _, step := range converted.Pipeline.Processors {
			config, err := yaml.Marshal(step)
			require.NoError(r, err)
			processor := plugintest.Processor(t, string(config))
			batch = processor.Process(batch...)
			processor.Close()
		}
		require.Len(r, batch, 1)
		require.NoError(r, batch[0].GetError())
		assert.Contains(r, string(plugintest.Payload(batch[0])), once, text)
	})
}
