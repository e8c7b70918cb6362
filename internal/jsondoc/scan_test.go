package jsondoc

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// rebuild reads a value through Object and Array rather than in one scan.
func rebuild(r *Reader, out *[]byte) error {
	separate := func() {
		if last := (*out)[len(*out)-1]; last != '{' && last != '[' {
			*out = append(*out, ',')
		}
	}
	switch r.PeekKind() {
	case '{':
		*out = append(*out, '{')
		defer func() { *out = append(*out, '}') }()
		return r.Object(func(name jsontext.Value) error {
			separate()
			*out = append(append(*out, name...), ':')
			return rebuild(r, out)
		})
	case '[':
		*out = append(*out, '[')
		defer func() { *out = append(*out, ']') }()
		return r.Array(func() error {
			separate()
			return rebuild(r, out)
		})
	}
	value, err := r.Raw()
	*out = append(*out, value...)
	return err
}

func agreeWithJSONText(t require.TestingT, doc []byte) {
	var rebuilt []byte
	scanned, walked := Validate(doc), Read(doc, func(r *Reader) error { return rebuild(r, &rebuilt) })
	require.Equal(t, scanned, walked)
	if scanned == errTooDeep { //nolint:errorlint // it is returned as it is
		return
	}
	want := jsontext.Value(bytes.Clone(TrimBOM(doc)))
	require.Equal(t, want.IsValid(jsontext.AllowDuplicateNames(true)), scanned == nil, "%q: %v", doc, scanned)
	if scanned == nil {
		require.NoError(t, want.Compact())
		require.Equal(t, string(want), string(rebuilt))
	}

	members, wantErr := Members(nil, doc)
	left := members
	require.Equal(t, wantErr, Read(doc, func(r *Reader) error {
		return r.Values(func(name []byte, value jsontext.Value) error {
			require.Equal(t, []string{string(Text(left[0].Name)), string(left[0].Value)}, []string{string(name), string(value)})
			left = left[1:]
			return nil
		})
	}))
	require.Equal(t, wantErr, Read(doc, func(r *Reader) error {
		return r.Fields(func(name []byte) error {
			require.Equal(t, string(Text(members[0].Name)), string(name))
			members = members[1:]
			return r.SkipValue()
		})
	}))
}

var fragments = []string{
	"{", "}", "[", "]", ",", ":", " ", "\r\n", "\t", "\x00", "\x1f", "\x7f", `"`, `"a"`, `"a":`, `"eight by":`, "plain text",
	"true", "false", "null", "nul", "0", "1", "-", "+", ".", "e", "E", "12.5", "_",
	`\`, `\n`, `\"`, `\q`, `\u`, `\u00e9`, `\uD83D`, `\uDE00`, `\uFFFD`, `\u+123`, "é", "😀", "\uFFFD", "\xff", "\xc3", "\xed\xa0\x80", "\xc0\xaf",
}

func TestScannerAgreesWithJSONText(t *testing.T) {
	for _, frame := range [][2]string{{"", ""}, {`"`, `"`}, {`["1234567`, `  padding"]`}, {`{"a":`, `}`}, {`[1`, `]`}, {`{"a":12`, `,"padding":"padding"}`}, {`{`, `1}`}} {
		for _, a := range fragments {
			for _, b := range append(fragments, "") {
				agreeWithJSONText(t, []byte(frame[0]+a+b+frame[1]))
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		doc := `{"n":12345678901,"s":"text","o":{"k":10,"":"v"},"a":[1,-2.5e+3,{"b":"some \"text\" é"},[],{}],"c":null}`
		at := rapid.IntRange(0, len(doc)).Draw(t, "at")
		cut := rapid.IntRange(0, len(doc)-at).Draw(t, "cut")
		added := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 4).Draw(t, "added"), "")
		agreeWithJSONText(t, []byte(doc[:at]+added+doc[at+cut:]))
	})
}

func TestWalkingCountsDepthAsScanningDoes(t *testing.T) {
	for _, depth := range []int{MaxDepth, MaxDepth + 1} {
		agreeWithJSONText(t, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth)))
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e+3,{"b":"some \"text\" \ud83d\ude00 é"},[],{}],"c":null}`))
	f.Fuzz(func(t *testing.T, doc []byte) { agreeWithJSONText(t, doc) })
}
