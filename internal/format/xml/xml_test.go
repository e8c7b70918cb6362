package xml

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/jsondoc"
)

var documents = map[string]string{
	`<r><a id="1"><b>x</b><b>y</b></a></r>`:              `{"a":{"id":"1","b":["x","y"]}}`,
	"\ufeff<r>\r\n <a>1</a> <b/> <a> 2 </a>\r\n</r>\r\n": `{"a":["1"," 2 "],"b":""}`,
	`<r><p unit="kg"> 5 </p></r>`:                        `{"p":{"unit":"kg","#text":"5"}}`,
	`<r a="1"><a>2</a></r>`:                              `{"a":["1","2"]}`,
	`<?xml version="1.0" encoding="utf-16"?><r a="é"/>`:  `{"a":"é"}`,
	`<r/>`: `{}`,
	`<r a="&#xD83D;&#x0de00;">&#55295;&#55357;&#56832;&#55357;&#56832;</r>`: "{\"a\":\"😀\",\"#text\":\"\ud7ff😀😀\"}",
	`<r><!-- &#55357; --><![CDATA[&#55357;&#56832;]]></r>`:                  `{"#text":"&#55357;&#56832;"}`,
	`<!DOCTYPE r SYSTEM "r.dtd"><!-- c --><r>x<?pi?></r>`:                   `{"#text":"x"}`,
	`<r><a>&lt;&#233;<![CDATA[&"]]></a></r>`:                                `{"a":"<é&\""}`,
	`<n:r xmlns="d" xmlns:n="u"><n:a n:k="v"/></n:r>`:                       `{"a":{"k":"v"}}`,
	`<r xmlns:i="` + schemaInstance + `"><a i:nil="true"/></r>`:             `{"a":null}`,
	"<?xml version='1.0' encoding='ISO-8859-1'?><r a='\xe9'/>":              `{"a":"é"}`,
	"\xff\xfe<\x00r\x00>\x00\xe9\x00<\x00/\x00r\x00>\x00":                   `{"#text":"é"}`,
}

func TestDecode(t *testing.T) {
	for doc, want := range documents {
		got, err := Decode([]byte(doc))
		require.NoError(t, err, doc)
		assert.Equal(t, want, string(got))
	}
}

func TestAMarkOverridesTheDeclaration(t *testing.T) {
	for _, e := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		for _, declared := range []string{"UTF-8", "UTF-16", "ISO-8859-1"} {
			doc, err := e.NewEncoder().Bytes([]byte(`<?xml version="1.1" encoding="` + declared + `"?><r a="é😀"/>`))
			require.NoError(t, err)
			got, err := Decode(doc)
			require.NoError(t, err)
			assert.Equal(t, `{"a":"é😀"}`, string(got), "%v declared as %s", e, declared)
		}
	}
}

func TestVersion11(t *testing.T) {
	const text = `<?xml version='1.1'?><r a="1.1"/>`
	payload := []byte(text)
	doc, err := Decode(payload)
	assert.Equal(t, text, string(payload), "a payload is read-only")
	require.NoError(t, err)
	assert.Equal(t, `{"a":"1.1"}`, string(doc))
}

func TestRefuses(t *testing.T) {
	for doc, want := range map[string]string{
		`<!DOCTYPE r [<!ENTITY secret "aaaa"><!ENTITY b "&secret;&secret;">]><r>&b;</r>`: "never expanded",
		`<!DOCTYPE r [<!ENTITY secret SYSTEM "xml.go">]><r>&secret;</r>`:                 "never expanded",
		"<r>\n<secret></r>":                                     "line 2, column 13: an end tag does not match",
		"<r>\nsecret&#55357;</r>":                               "line 2, column 7: a character reference is half of a surrogate pair",
		`<r a="&#xDE00;&#xD83D;"/>`:                             "half of a surrogate pair",
		"\xff\xfe<\x00r\x00>\x00\x3d\xd8<\x00/\x00r\x00>\x00":   "half of a surrogate pair",
		"<?xml version='1.0' encoding='utf8'?><r>\xe9</r>":      "not UTF-8",
		"<?xml version='1.0' encoding='Shift_JIS'?><r>\xff</r>": "not in its declared encoding",
		`<r>secret`:                  "ends too early",
		`<r/><secret/>`:              "second root",
		`<r/>secret`:                 "text outside",
		`<r secret="1" secret="2"/>`: "appears twice",
		`<r secret/>`:                "not well-formed",
		"<r>secret\xe9</r>":          "not UTF-8",
		`<?xml version="1.0" encoding="secret"?><r/>`: "encoding is unknown",
		` {"secret":1}`:                   "plain JSON",
		``:                                "no root",
		strings.Repeat("<a>", MaxDepth+1): "nested deeper than the limit of 256",
	} {
		_, err := Decode([]byte(doc))
		require.ErrorContains(t, err, want, doc)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestTheDeepestDocumentIsValidJSON(t *testing.T) {
	doc, err := Decode([]byte(strings.Repeat("<a><a/>", MaxDepth-1) + strings.Repeat("</a>", MaxDepth-1)))
	require.NoError(t, err)
	assert.NoError(t, jsondoc.Validate(doc))
}

func TestTextSurvives(t *testing.T) {
	type row struct {
		Attribute string   `xml:"k,attr" json:"k"`
		Siblings  []string `xml:"v" json:"v"`
	}
	text := rapid.StringOf(rapid.RuneFrom([]rune("a <>&\"'\\\n\t\ré😀]")))
	rapid.Check(t, func(t *rapid.T) {
		want := row{text.Draw(t, "attribute"), rapid.SliceOfN(text, 2, 5).Draw(t, "siblings")}
		doc, err := xml.MarshalIndent(want, "", " ")
		require.NoError(t, err)
		doc, err = Decode(doc)
		require.NoError(t, err)
		var got row
		require.NoError(t, json.Unmarshal(doc, &got))
		assert.Equal(t, want, got)
	})
}

func FuzzDecode(f *testing.F) {
	for doc := range documents {
		f.Add([]byte(doc))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		if out, err := Decode(doc); err == nil {
			require.NoError(t, jsondoc.Validate(out))
		}
	})
}
