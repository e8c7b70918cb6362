package avro

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/schema"
)

// FuzzResolvingToTheSameSchemaChangesNothing also feeds Connect's model with any bytes.
func FuzzResolvingToTheSameSchemaChangesNothing(f *testing.F) {
	codec, err := ParseFor(schema.Model{Connect: true}, `{"type":"record","name":"R","fields":[
{"name":"u","type":["null","int","string","R",{"type":"enum","name":"E","symbols":["A","B"]}]},
{"name":"m","type":{"type":"map","values":"float"}},
{"name":"e","type":{"type":"array","items":{"type":"record","name":"io.confluent.connect.avro.MapEntry","fields":[{"name":"key","type":"long"},{"name":"value","type":"bytes"}]}}}]}`)
	require.NoError(f, err)
	f.Add([]byte("\x06\x08\x02\x00\x00\x02\x02k\x00\x00\x80?\x00\x02\x04\x02v\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		want, err := codec.Decode(nil, data, false)
		resolved, resolveErr := codec.Resolve(codec, data)
		if err != nil {
			return
		}
		require.NoError(t, resolveErr)
		got, err := codec.Decode(nil, resolved, false)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	})
}
