package avro

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

func TestIsPlainSeesEveryByteInEveryPlace(t *testing.T) {
	for place := range len(" !#[]~\x7f0 !#[]~\x7f0abc") {
		for c := range 256 {
			text := []byte(" !#[]~\x7f0 !#[]~\x7f0abc")
			text[place] = byte(c)
			quoted, _ := jsontext.AppendQuote(nil, text)
			require.Equal(t, string(quoted) == `"`+string(text)+`"`, isPlain(text), "%q", text)
		}
	}
}
