package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// randomRow returns an object whose one string is "abc", and every path by which
// the connector or its manual would name that string.
func randomRow(t *rapid.T, flattens bool) (row string, spellings []string) {
	row = `"abc"`
	var path []string
	for range rapid.IntRange(1, 3).Draw(t, "depth") {
		if rapid.IntRange(0, 3).Draw(t, "array") == 0 {
			row, path = "["+row+"]", append([]string{"value"}, path...)
		}
		name := rapid.SampledFrom([]string{"a", "b", "a_b", "c-d"}).Draw(t, "name")
		row, path = fmt.Sprintf("{%q:%s}", name, row), append([]string{name}, path...)
	}
	spellings = []string{strings.Join(path, ".")}
	if flattens && !strings.Contains(row, "[") {
		spellings = append(spellings, strings.ReplaceAll(strings.Join(path, "_"), "-", "_"))
	}
	return row, spellings
}

func TestAFieldIsMaskedOnceHoweverItIsNamed(t *testing.T) {
	const once = "0d3ced9bec10a777aec23ccc353a8c08a633045e" // the connector's SHA-1 of "abc"
	rapid.Check(t, func(r *rapid.T) {
		config := "obfuscation.method=sha1\n" + rapid.SampledFrom([]string{
			"flattener.enable=true", "flattener.enable=false", "flattener.jsonblob.chunks=1\ndata.fallback.varchar.length=999",
		}).Draw(r, "shape")
		value, spellings := randomRow(r, strings.HasSuffix(config, "true"))
		if wrapper := rapid.SampledFrom([]string{"none", "bare", "messages", "items"}).Draw(r, "wrapper"); wrapper != "none" {
			config, value = config+"\nexplode.mode=LIST", "["+value+"]"
			through := "value." + spellings[0]
			if wrapper != "bare" {
				value, through = fmt.Sprintf("{%q:%s}", wrapper, value), wrapper+"."+through
			}
			spellings = append(spellings, through)
		}
		paths := rapid.SliceOfN(rapid.SampledFrom(spellings), 1, 3).Draw(r, "paths")
		text, findings := example{config: emsWith(config + "\nobfuscation.fields=" + strings.Join(paths, ","))}.convert(r)
		require.False(r, findings.refused(), findings.String())

		var converted struct {
			Pipeline struct{ Processors []yaml.Node }
		}
		require.NoError(r, yaml.Unmarshal([]byte(text), &converted))
		batch := service.MessageBatch{plugintest.Message(value)}
		for _, step := range converted.Pipeline.Processors {
			config, err := yaml.Marshal(step)
			require.NoError(r, err)
			processor := plugintest.Processor(t, string(config))
			batch = processor.Process(batch...)
			processor.Close()
		}
		require.Len(r, batch, 1)
		require.NoError(r, batch[0].GetError())
		assert.Contains(r, string(record.Payload(batch[0])), once, text)
	})
}
