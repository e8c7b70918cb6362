package schema

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func TestUserInfoSplitsAtItsFirstColon(t *testing.T) {
	w := newWorld(t, standin.Options{Authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte("user:a:b"))})
	id := w.register("rows-value", standin.Schema{Text: `"int"`})
	decode := plugintest.Processor(t, fmt.Sprintf(`schema_decode: {registry: {url: %q, user_info: "user:a:b"}}`, w.URL))
	assert.Equal(t, "1", payload(through(t, framed(id, []byte{2}), decode)))
}

func TestAllowPlainOpensOnlyEnvelopes(t *testing.T) {
	decode := plugintest.Processor(t, "schema_decode: {format: connect_json, allow_plain: true}")
	for in, want := range map[string]string{
		`{"schema":{"type":"int32"},"payload":1}`: `1`,
		`{"payload":1}`: `{"payload":1}`,
		`"text"`:        `"text"`,
	} {
		assert.Equal(t, want, payload(through(t, plugintest.Message(in), decode)))
	}
	assert.Error(t, decode.One(plugintest.Message(`{"schema":{"type":"int32"},"payload":"x"}`)).GetError())
}
