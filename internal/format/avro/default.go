package avro

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// spelling is a way to write values in JSON.
type spelling bool

const (
	payloadSpelling spelling = false
	// avroSpelling is that of defaults: no logical types, and a character per byte.
	avroSpelling spelling = true
)

// respell converts a default between Avro's JSON form and the payload's, by way of the
// binary encoding. It returns "" for one that does not fit its type, which older
// registries let through.
func respell(n *node, value []byte, from, to spelling) string {
	e := encoder{spelling: from}
	if e.document(n, value) != nil {
		return ""
	}
	d := newDecoder(nil, e.out)
	d.spelling = to
	if d.value(n) != nil {
		return ""
	}
	return string(d.out)
}

func appendLatin1(dst, data []byte) []byte {
	chars := make([]rune, len(data))
	for i, b := range data {
		chars[i] = rune(b)
	}
	return jsondoc.AppendString(dst, string(chars))
}

func parseLatin1(value jsontext.Value) ([]byte, error) {
	if value.Kind() != '"' {
		return nil, schema.Expected("a string", value.Kind())
	}
	var data []byte
	for _, c := range string(jsondoc.Text(value)) {
		if c > 0xff {
			return nil, errors.New("a character is not a byte")
		}
		data = append(data, byte(c))
	}
	return data, nil
}
