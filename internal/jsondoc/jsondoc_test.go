package jsondoc

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMembersKeepOrderTextAndRepeats(t *testing.T) {
	members, err := Members(nil, []byte("\xef\xbb\xbf {\"b\" : 1.10,\r\n\"\\u0061\":[ 1 ], \"b\":\"x\\n\"}\r\n"))
	require.NoError(t, err)
	assert.Equal(t, `{"b":1.10,"\u0061":[ 1 ],"b":"x\n"}`, string(AppendObject(nil, members)))
	assert.Equal(t, "[ 1 ]", string(Find(members, "a")))
	assert.Equal(t, "x\n", string(Text(Find(members, "b"))))
	assert.Nil(t, Find(members, "c"))
}

func TestErrors(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for doc, want := range map[string]string{
		"":                               "expected JSON, found nothing",
		" ":                              "invalid JSON: it ends too early",
		`{"a":`:                          "invalid JSON: it ends too early",
		`{"a":01}`:                       "invalid JSON at byte 6",
		"{\"city\":\"Z\xfcrich\"}":       "invalid JSON at byte 10: it is not UTF-8 text",
		"{\x00}\x00":                     "invalid JSON at byte 1: it has a zero byte, so it is binary or UTF-16, and not UTF-8 text",
		`{"a":"\ud83d"}`:                 "invalid JSON at byte 6: an escape is half of a surrogate pair",
		`{} {}`:                          "invalid JSON: more follows the value, after byte 2",
		`[1]`:                            "expected an object, found an array",
		`{"a":` + nested(MaxDepth) + `}`: "the JSON is nested deeper than the limit of 512 levels",
	} {
		_, err := Members(nil, []byte(doc))
		assert.EqualError(t, err, want)
	}
	assert.NoError(t, Validate([]byte(nested(MaxDepth))))
	assert.NoError(t, Validate([]byte(`"\"`+strings.Repeat("[", 2*MaxDepth)+`"`)))
}

func FuzzMembers(f *testing.F) {
	for _, seed := range []string{`{"a":{"b":[1,"\u00e9"]},"a":null}`, `{"a":1,}`, `{]`, `{"a"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		original := bytes.Clone(doc)
		members, err := Members(nil, doc)
		require.Equal(t, original, doc)
		if err != nil {
			return
		}
		var want, got map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(TrimBOM(doc), &want))
		require.NoError(t, json.Unmarshal(AppendObject(nil, members), &got))
		require.Equal(t, want, got)
	})
}
