package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// placeholders is Debezium's unavailable value in each type that can hold it, as
// compact JSON. Its unwrap passes them on, and writing one would destroy the value.
type placeholders []string

func newPlaceholders(text string) placeholders {
	if text == "" {
		return nil
	}
	asText, asBytes := string(jsondoc.AppendString(nil, text)), string(schema.AppendBytes(nil, []byte(text)))
	var asNumbers []string
	for _, b := range []byte(text) {
		asNumbers = append(asNumbers, strconv.Itoa(int(int8(b))))
	}
	asMap := "{" + asText + ":" + asText + "}"
	return placeholders{
		asText, asBytes, "[" + asText + "]", "[" + asBytes + "]", "[" + strings.Join(asNumbers, ",") + "]",
		asMap, string(jsondoc.AppendString(nil, asMap)),
	}
}

func (p placeholders) has(value jsontext.Value) bool {
	return len(p) > 0 && len(value) >= len(p[0]) && slices.ContainsFunc(p, func(text string) bool { return text == string(value) })
}
