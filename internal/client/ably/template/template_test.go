package template

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/schema"
)

var allJSON = Structured{Key: true, Value: true}

func sample() *Record {
	return &Record{
		Topic: "orders", Partition: 3,
		Key: Part{Data: []byte("foobar")},
		Value: Part{JSON: true, Data: []byte("\ufeff" + ` {"id":7,"big":-123456789012345678901234567890,"ok":true,"no":false,"none":null,
			"price":1.0,"scaled":1e3,"text":"a\"\u00e9","größe":"xl","twice":1,"twice":2,"empty":"",
			"list":["x",{"y":[5,6]}],"map":{"a b.c}]":"spaced","it's":"quoted","0":"zero"}}`)},
	}
}

func render(t require.TestingT, source string, r *Record) (string, error) {
	template, err := Parse(source, allJSON)
	require.NoError(t, err, source)
	return template.Render(r)
}

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"":      "",
		"plain": "plain",
		"#{topic}/#{topic.name}/#{topic.partition}": "orders/orders/3",
		"u:#{key}:#{key}!":                          "u:foobar:foobar!",
		"#{value.id} #{value.ok} #{value.no}":       "7 true false",
		"#{value.big}":                              "-123456789012345678901234567890",
		"#{value.text}#{value.empty}#{value.größe}": `a"éxl`,
		"#{value.twice}":                            "2",
		"#{value.list[0]}#{value.list[1].y[1]}":     "x6",
		"#{value.map['a b.c}]']}":                   "spaced",
		`#{value["map"]["it's"]}`:                   "quoted",
		"#{ value.list[ 1 ][ 'y' ][0] }":            "5",
		"a#{}b#{topic}":                             "a#{}borders",
		"#{topic}#{key":                             "orders#{key",
		`\#{topic} ##{topic} {topic} #`:             `\orders #orders {topic} #`,

		// 0xbf9cf968 is the published FNV-1a test value for "foobar".
		"#{key | hash}":                   "bf9cf968",
		"#{key|hash()}":                   "bf9cf968",
		"#{key | hash(10)}":               "3214735720",
		"#{key | hash( 2 )}":              "10111111100111001111100101101000",
		"#{key | hash(36)}":               "1h5yxyg",
		"#{key | moduloHash(256)}":        "68",
		"#{key | moduloHash(1000, 10)}":   "720",
		"#{key | moduloHash(1)}":          "0",
		"#{key | moduloHash(4294967296)}": "bf9cf968",
		"#{value.empty | hash}":           "811c9dc5",
	} {
		got, err := render(t, source, sample())
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestATupleIsHashedAsItsItemsJoinedByCommas(t *testing.T) {
	for _, filter := range []string{"hash", "moduloHash(97, 10)"} {
		got, err := render(t, "x#{ (topic, value.id,key ) | "+filter+" }", sample())
		require.NoError(t, err)
		want, err := render(t, "x#{key | "+filter+"}", &Record{Key: Part{Data: []byte("orders,7,foobar")}})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestMappingFailures(t *testing.T) {
	for source, want := range map[string]string{
		"#{value.price}":               "#{value.price}: it is a float",
		"#{value.scaled}":              "it is a float",
		"#{value.none}":                "it is null",
		"#{value.list}":                "it is an array",
		"#{value.map}":                 "it is an object",
		"#{value.ID}":                  ".ID is missing",
		"#{value.list[2]}":             "[2] is missing",
		"#{value.id.x}":                ".x cannot be taken from a number",
		"#{value.none.x}":              ".x cannot be taken from null",
		"#{value.text[0]}":             "[0] cannot be taken from a string",
		"#{value.list['0']}":           "['0'] cannot be taken from an array",
		"#{value.map[0]}":              "[0] cannot be taken from an object",
		"#{(key, value.price) | hash}": "#{value.price}: it is a float",
	} {
		_, err := render(t, source, sample())
		assert.ErrorContains(t, err, want, source)
	}
	for _, c := range []struct {
		source, want string
		record       Record
	}{
		{"#{key}", "it is null", Record{}},
		{"#{value.id}", "it is null", Record{Value: Part{JSON: true}}},
		{"#{key}", "not valid UTF-8", Record{Key: Part{Data: []byte("\xff")}}},
		{"#{key}", "it is an object", Record{Key: Part{JSON: true, Data: []byte(`{"id":1}`)}}},
		{"#{key}", "invalid JSON", Record{Key: Part{JSON: true, Data: []byte(`abc`)}}},
		{"#{value.id}", "invalid JSON", Record{Value: Part{JSON: true, Data: []byte(`{"id":1,`)}}},
		{"#{topic}", "does not come from Kafka", Record{}},
		{"#{topic.partition}", "does not come from Kafka", Record{Partition: -1}},
	} {
		_, err := render(t, c.source, &c.record)
		assert.ErrorContains(t, err, c.want, c.source)
	}
}

func TestTheSchemaDecidesWhatIsStringable(t *testing.T) {
	const number = `{"type":"union","branches":[{"type":"float64"},{"type":"int64"}]}`
	for _, c := range []struct{ schema, key, path, want, wantErr string }{
		{schema: `{"type":"int8"}`, key: `-8`, want: "-8"},
		{schema: `{"type":"int16"}`, key: `16`, want: "16"},
		{schema: `{"type":"uuid"}`, key: ` "1-2" `, want: "1-2"},
		{schema: `{"type":"bytes"}`, key: `"w6k="`, want: "é"},
		{schema: `{"type":"fixed","size":1}`, key: `"/w=="`, wantErr: "not valid UTF-8"},
		{schema: `{"type":"float64"}`, key: `1`, wantErr: "it is a float64"},
		{schema: `{"type":"decimal"}`, key: `1`, wantErr: "it is a decimal"},
		{schema: `{"type":"date"}`, key: `"2020-01-31"`, wantErr: "it is a date"},
		{schema: number, key: `1`, want: "1"},
		{schema: number, key: `1.5`, wantErr: "it is a float64"},
		{schema: `{"type":"union","branches":[{"type":"string"},{"type":"float32"}]}`, key: `1`, wantErr: "it is a float32"},
		{schema: `{"type":"union","branches":[{"type":"bytes"},{"type":"string"}]}`, key: `"abcd"`, want: "abcd"},
		{schema: `{"type":"float64"}`, key: `"stale"`, want: "stale"},
		{schema: `{"type":"int64"}`, key: `1.5`, wantErr: "it is a float"},
		{schema: `{"type":"map","items":{"type":"bytes"}}`, key: `{"5":"YQ=="}`, path: "[5]", want: "a"},
		{schema: `{"type":"array","items":{"type":"float32"}}`, key: `[1]`, path: "[0]", wantErr: "it is a float32"},
		{schema: `{"type":"record","fields":[{"field":"a","type":"decimal"}]}`, key: `{"a":1}`, path: ".a", wantErr: "it is a decimal"},
		{schema: `{"type":"record","partial":true,"fields":[{"field":"a","type":"decimal"}]}`, key: `{"b":1}`, path: ".b", want: "1"},
	} {
		s, err := schema.Parse(c.schema)
		require.NoError(t, err)
		got, err := render(t, "#{key"+c.path+"}", &Record{Key: Part{Data: []byte(c.key), JSON: true, Schema: s}})
		if c.wantErr != "" {
			assert.ErrorContains(t, err, c.wantErr, c)
		} else if assert.NoError(t, err, c) {
			assert.Equal(t, c.want, got, c)
		}
	}
}

func TestParseErrorsGiveThePosition(t *testing.T) {
	for source, want := range map[string]string{
		"é-#{value}":               "at character 5: value needs a path",
		"#{offset}":                `at character 3: "offset" is not topic`,
		"#{Topic}":                 `at character 3: "Topic" is not topic`,
		"#{topic.id}":              `at character 3: "topic.id" is not topic`,
		"#{topic.name.x}":          "at character 3:",
		"#{ }":                     "at character 4:",
		"#{key}#{value.}":          "at character 15: expected a field name",
		"#{value.a..b}":            "at character 11: expected a field name",
		"#{value.a b}":             `at character 11: expected "}"; write a name with spaces`,
		"#{value[a]}":              "at character 9: expected a quoted key or an index",
		"#{value[-1]}":             "at character 9: expected a quoted key or an index",
		"#{value['a]}":             "at character 9: this quote is never closed",
		"#{value['a'}":             `at character 12: expected "]"`,
		"#{key | md5}":             `at character 9: "md5" is not a filter`,
		"#{key | hash | hash}":     `at character 14: expected "}"`,
		"#{key | hash(1)}":         "at character 14: expected a base from 2 to 36",
		"#{key | hash(37)}":        "at character 14: expected a base",
		"#{key | hash(8, 2)}":      `at character 15: expected ")"`,
		"#{key | moduloHash}":      `at character 19: expected "(" and the number of buckets`,
		"#{key | moduloHash(0)}":   "at character 20: expected a number of buckets",
		"#{key | moduloHash(4,0)}": "at character 22: expected a base",
		"#{(key, topic)}":          "at character 15: a tuple needs a filter",
		"#{(key, ) | hash}":        "at character 9:",
	} {
		_, err := Parse(source, allJSON)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestPathsNeedStructuredData(t *testing.T) {
	_, err := Parse("#{key}:#{key[0]}", Structured{Value: true})
	assert.EqualError(t, err, "at character 10: key[0] is a path into unstructured data; it needs key_format: json")
	_, err = Parse("#{(key.a, value.b) | hash}", Structured{Key: true})
	assert.EqualError(t, err, "at character 11: value.b is a path into unstructured data; it needs value_format: json")
}

func TestChannelNames(t *testing.T) {
	for _, name := range []string{"a", "ns:a,b [c]", "a ", "#{}", "é", strings.Repeat("x", 5000)} {
		assert.NoError(t, CheckChannel(name), name)
	}
	for _, name := range []string{"", "[meta]log", ":a", ",a", " a", "\ta", "\u00a0a", "a\nb", "a\n", "a\rb"} {
		assert.Error(t, CheckChannel(name), name)
	}
	for source, valid := range map[string]bool{"#{key}": true, "#{key}:": true, ":#{key}": false, "#{key}\n": false, "": false} {
		template, err := Parse(source, allJSON)
		require.NoError(t, err)
		assert.Equal(t, valid, template.CheckAsChannel() == nil, source)
	}
}

func TestAnyTextAtAnyPathIsInsertedLiterally(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`a$b\c/?#`, "$1", "#{topic}"})).Draw(t, "text")
		doc, _ := json.Marshal(text)
		path := ""
		for range rapid.IntRange(1, 4).Draw(t, "depth") {
			if index := rapid.IntRange(-3, 2).Draw(t, "index"); index >= 0 {
				doc = []byte("[" + strings.Repeat("0,", index) + string(doc) + ",1]")
				path = "[" + strconv.Itoa(index) + "]" + path
			} else {
				name := strings.ReplaceAll(rapid.String().Draw(t, "name"), "'", "")
				doc, _ = json.Marshal(map[string]json.RawMessage{name: doc, name + "x": []byte("2")})
				path = "['" + name + "']" + path
			}
		}
		got, err := render(t, "<#{key}|#{value"+path+"}>", &Record{Key: Part{Data: append([]byte{}, text...)}, Value: Part{JSON: true, Data: doc}})
		require.NoError(t, err)
		assert.Equal(t, "<"+text+"|"+text+">", got)
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add("a#{}#{value.list[1]['y'][0]}#{", `{"list":[0,{"y":[1]}]}`)
	f.Add("#{(key, topic.partition) | moduloHash(4, 10)}", `"k"`)
	f.Fuzz(func(t *testing.T, source, doc string) {
		template, err := Parse(source, allJSON)
		if err != nil {
			require.Regexp(t, `^at character \d+: `, err.Error())
			return
		}
		part := Part{JSON: true, Data: []byte(doc)}
		got, err := template.Render(&Record{Topic: "t", Key: part, Value: part})
		if err == nil {
			literal, _, _ := strings.Cut(source, "#{")
			require.True(t, strings.HasPrefix(got, literal))
		}
	})
}
