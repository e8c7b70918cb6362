package lucene

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/rules/lucene/analysis"
)

// A queryCase lists queries that match a document and queries that do not.
type queryCase struct {
	name, doc    string
	options      Options
	hits, misses []string
}

func run(t *testing.T, cases []queryCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			require.NoError(t, c.options.Validate())
			for _, q := range c.hits {
				s := compile(t, c.options, q)
				assert.NotEmpty(t, match(t, s, c.doc), "%s should match", q)
				assert.True(t, s.CanMatch(0), q)
			}
			for _, q := range c.misses {
				assert.Empty(t, match(t, compile(t, c.options, q), c.doc), "%s should not match", q)
			}
		})
	}
}

func TestDocumentedBehaviour(t *testing.T) {
	run(t, []queryCase{
		{
			name: "arrays share a field", doc: `{"users":[{"name":"John","age":22},{"name":"Jane","age":33},{"name":"Other","age":44}]}`,
			hits: []string{
				`users.name:John`, `users.name:Jane`, `users.name:John AND users.name:Jane`, `users.name:John AND users.age:22`,
				`users.name:John AND users.age:33`, `users.name:"John Jane Other"`,
			},
			misses: []string{`users.name:"Other John Jane"`, `users:John`},
		},
		{
			name: "groups and operators", doc: `{"fullName":"John Doe","firstName":"John","lastName":"Doe","value":9}`,
			hits: []string{
				`fullName:(John Doe)`, `fullName:John fullName:Doe`, `firstName:John lastName:Doe`, `fullName:(Jane OR Doe)`,
				`value:9 OR value:15`, `*:*`, `value:9 AND firstName:x OR lastName:x`, `value:9 - firstName:John`, `value:[0 TO 123}`, `value:[* TO 123]`,
			},
			misses: []string{`fullName:(John Roe)`, `fullName:John Doe`, `-value:1`, `value:1 AND firstName:John OR lastName:Doe`, `value:*`, `value:[* TO *]`},
		},
		{
			name: "types", doc: `{"i":7,"f":7.0,"s":"7","neg":-5,"b":true,"t":"voilà"}`,
			hits:   []string{`i:7`, `i:007`, `f:7.0`, `f:7d`, `s:"7"`, `neg:\-5`, `b:true`, `t:VOILA`, `i:["1" TO "9"]`},
			misses: []string{`i:7.0`, `f:7`, `s:7`, `i:"7"`, `s:["1" TO "9"]`},
		},
		{name: "other separator", options: Options{FieldSeparator: "__"}, doc: `{"a":{"b":1},"c_":{"d":1}}`, hits: []string{`a__b:1`, `c___d:1`}, misses: []string{`a.b:1`}},
		{name: "the last repeated key wins", doc: `{"a":"x","o":{"b":1},"o.b":2,"\u0061":"y","o":{"c":3}}`, hits: []string{`a:y`, `o.b:2`, `o.c:3`}, misses: []string{`a:x`, `o.b:1`}},
		{name: "byte order mark", doc: "\ufeff{\"a\":1}\r\n", hits: []string{`a:1`}},
		{name: "not an object", doc: `[{"a":1}]`, misses: []string{`a:1`, `*:*`}},
	})
}

func TestDifferencesFromKafkaTransform(t *testing.T) {
	run(t, []queryCase{
		{
			name: "patterns are folded", doc: `{"name":"John Café Straße"}`,
			hits: []string{
				`name:Jo*`, `name:J?HN`, `name:*FÉ`, `name:/J[A-Z]+/`, `name:/"CAF"[à-ü]/`, `name:/Stra[ßx]e/`, `name:/Straß?e/`,
				`name:JOHM~1`, `name:[JA TO JZ]`, "name:/[^\u0080-\uffff]{4}/",
			},
			misses: []string{`name:/[^A-Z]+/`, `name:[K TO R]`},
		},
		{name: "integers and floats stay apart", doc: `{"n":0.5,"m":4607182418800017408}`, misses: []string{`n:[10 TO *]`, `m:1.0`}},
		{name: "numbers in a group", doc: `{"n":[1,2],"s":"1 2"}`, hits: []string{`n:(1 2)`}, misses: []string{`n:(1 3)`, `s:(1 2)`}},
		{name: "there are no scores", doc: `{"f":"a"}`, hits: []string{`f:a^0`, `f:b~1`, `f:xy~2`}},
		{
			name: "integers never wrap", doc: `{"n":9223372036854775879,"m":-9223372036854775879,"max":9223372036854775807}`,
			hits:   []string{`n:[1 TO *]`, `m:[* TO 0]`, `n:{9223372036854775807 TO *]`, `max:[9223372036854775807 TO *]`},
			misses: []string{`n:[1 TO 100]`, `n:[* TO 0]`, `n:9223372036854775807`, `n:\-9223372036854775737`, `m:[0 TO *]`, `max:{9223372036854775807 TO *]`},
		},
	})
}

func TestOptions(t *testing.T) {
	types := func(t Type) Options {
		return Options{FieldTypes: map[string]Type{"a": t, "b": t, "c": t, "d": t}}
	}
	run(t, []queryCase{
		{
			name: "default fields and groups", doc: `{"title":"Red lamp","body":"fits a desk","n":7,"first":"Ada"}`,
			options: Options{
				DefaultFields: []string{"title", "body", "n", "name"}, FieldGroups: map[string][]string{"name": {"first", "last"}},
				FieldTypes: map[string]Type{"n": Integer},
			},
			hits:   []string{`lamp desk`, `"red lamp"`, `7`, `de*`, `ada`, `name:ada`, `name:(ada OR bo)`, `lamp - desk`},
			misses: []string{`lamp -desk`, `"lamp fits"`, `title:desk`, `name:lamp`},
		},
		{
			name: "keyword", options: types(Keyword), doc: `{"a":"New York-1","b":9223372036854775879,"c":""}`,
			hits:   []string{`a:"New York-1"`, `a:New\ Y*`, `a:/New.*-1/`, `b:9223372036854775879`, `c:""`, `a:[N TO O]`, `c:* - a:*`},
			misses: []string{`a:"new york-1"`, `a:New`, `a:new*`, `b:9223372036854775878`},
		},
		{name: "text", options: types(Text), doc: `{"a":"Error 404","b":404}`, hits: []string{`a:(error 404)`, `b:404`, `b:4*`, `b:[4 TO 5]`}, misses: []string{`b:0404`}},
		{
			name: "integer", options: types(Integer), doc: `{"a":"007","b":7.0,"c":[7.5,"x",true,"","9007199254740993.5"],"d":[1e3,"9007199254740993.0"]}`,
			hits:   []string{`a:7`, `a:"7"`, `b:7`, `b:7.0`, `a:[6.5 TO 7.5]`, `a:{6.5 TO 7]`, `a:*`, `d:1000`, `d:9007199254740993`, `a:[-1e30 TO 1e30]`},
			misses: []string{`a:7.5`, `a:{7.0 TO 9]`, `c:*`, `d:9007199254740992`, `a:[1e30 TO *]`, `a:NaN`},
		},
		{name: "float", options: types(Float), doc: `{"a":7,"b":"19.50","c":-0.0,"d":["NaN","inf","x"]}`, hits: []string{`a:7.0`, `a:7`, `b:[19 TO 20]`, `c:0`}, misses: []string{`c:[* TO 0}`, `d:*`}},
		{
			name: "date", options: types(Date), doc: `{"a":"2024-03-31T23:30:00.5Z","b":"2024-03-31 23:30:00-01:00","c":1711927800500,"d":["soon","2024-13-01"]}`,
			hits: []string{
				`a:2024`, `a:2024-03`, `a:2024-03-31`, `a:2024-03-31T23`, `a:"2024-03-31T23:30:00Z"`, `a:[2024-01 TO 2024-03]`, `a:{2024-02 TO *]`,
				`a:[2024-04-01T01:30+02:00 TO *]`, `a:"2024-03-31t23:30:00.5z"`, `b:2024-04-01`, `c:"2024-03-31T23:30:00.500Z"`, `a:*`,
			},
			misses: []string{`a:[2024-01 TO 2024-03}`, `a:{2024-03-31 TO *]`, `a:"2024-03-31T23:30:00.4Z"`, `b:2024-03-31`, `d:*`},
		},
		{
			name: "analyzers", doc: `{"w":"E-mail  to@x.org","k":"Two Words","n":7}`,
			options: Options{Analyzers: map[string]analysis.Analyzer{"w": analysis.Whitespace, "k": analysis.Keyword, "n": analysis.Keyword}},
			hits:    []string{`w:E-mail`, `w:"E-mail to@x.org"`, `w:*@x.org`, `k:"Two Words"`, `n:7`},
			misses:  []string{`w:mail`, `w:e-mail`, `k:Two`},
		},
		{
			name: "mixed numbers", options: Options{MixedNumbers: true}, doc: `{"i":7,"f":7.0,"h":0.5,"big":9007199254740993,"huge":9223372036854775879}`,
			hits:   []string{`i:7.0`, `f:7`, `h:[0 TO 1]`, `i:[6.5 TO 7.5]`, `huge:[1 TO 1e19]`},
			misses: []string{`h:0`, `h:[10 TO *]`, `i:{7.0 TO 8]`, `i:7.5`, `big:9007199254740992`},
		},
		{name: "numbers exist", options: Options{NumbersExist: true}, doc: `{"i":7,"f":0.5,"s":"x","z":null}`, hits: []string{`i:*`, `f:[* TO *]`, `s:*`}, misses: []string{`z:*`, `i:7*`}},
		{name: "quoted ranges", options: Options{QuotedRangesAsText: true}, doc: `{"s":"15","i":15}`, hits: []string{`s:["10" TO "20"]`, `s:["10" TO *]`, `i:[10 TO 20]`}, misses: []string{`i:["10" TO "20"]`}},
		{name: "pure negation", options: Options{PureNegation: true}, doc: `{"a":"x"}`, hits: []string{`-a:y`, `a:x AND (NOT a:y)`, `a:z OR (-a:y)`}, misses: []string{`-a:x`, `-a:y -a:x`}},
	})
}

func TestErrors(t *testing.T) {
	options := Options{FieldTypes: map[string]Type{"count": Integer, "day": Date}}
	for query, want := range map[string]string{
		`n:-5`:          `position 3: unexpected "-"; write n:\-5`,
		`é:a AND`:       `position 8: the query ends after "AND"`,
		`a:b (c:d`:      `position 5: this "(" is never closed`,
		`a:[1 to 2]`:    "position 3: a range is written [a TO b]",
		`a:"b`:          "position 3: this quote is never closed",
		`t:10:30`:       `position 5: unexpected ":"; write \:`,
		`state:OR`:      `write "OR" in quotes`,
		`user.*:x`:      "field names take no wildcards",
		`path:a/b`:      `write \/`,
		`a:/(b/`:        "position 3: a closing ) is missing",
		`a:b~1.5`:       "~ takes 0, 1 or 2 edits",
		`a:"b c"~-1`:    "slop cannot be negative",
		` `:             "write *:* to match everything",
		`count:many`:    `field "count" is declared integer, and this value is not a number`,
		`count:1*`:      "patterns search only text",
		`day:yesterday`: `field "day" is declared date`,

		`a:/(a|b)*a(a|b){20}/`:                      "too complex",
		`a:/((a{999}){999}){999}/`:                  "too complex",
		`a:*a` + strings.Repeat("?", 30):            "too complex",
		`a:` + strings.Repeat("x?", 6000):           "longer than 10000 characters",
		`a:/` + strings.Repeat("(", 500) + "/":      "nests deeper than 100",
		strings.Repeat("(", 100_000):                "position 201: groups nest deeper than 200",
		strings.Repeat("a", 1<<20+1):                "longer than 1048576 bytes",
		strings.Repeat("a.", 600) + ":x":            "field name is longer",
		`a:"` + strings.Repeat("word ", 1025) + `"`: "more than 1024 words",
	} {
		_, err := NewBuilder(options).Add(query)
		assert.ErrorContains(t, err, want, "%.50s", query)
	}
}

func TestLargeInputs(t *testing.T) {
	var ids []string
	for i := range 1000 {
		ids = append(ids, fmt.Sprintf("id%d", i*7919))
	}
	run(t, []queryCase{{
		name: "no backtracking", options: Options{FieldTypes: map[string]Type{"k": Keyword}},
		doc:    fmt.Sprintf(`{"k":%q,"t":%q,"id":%q}`, strings.Repeat("a", 100_000), strings.Repeat("a ", 20_000), ids[999]),
		hits:   []string{`id:/` + strings.Join(ids, "|") + `/`, `id:(` + strings.Join(ids, " OR ") + `)`, `t:"` + strings.Repeat("a ", 200) + `"~9`},
		misses: []string{`k:/(a*)*b/`, `k:/(a|aa)+b/`, `k:` + strings.Repeat("*a", 50) + "b", `k:` + strings.Repeat("a", 99_997) + "~2"},
	}})
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		query, warning string
		canMatch       bool
	}{
		{`name:John Doe`, "position 11: this value has no field", true},
		{`a:(x or y)`, "the operator is OR", true},
		{`state:or a:"and"`, "", true},
		{`n:>=5`, "no comparison operators", true},
		{`d:[2024-01-01 TO *]`, "declare the field a date", true},
		{`*:x`, "field names take no wildcards", true},
		{`a:x - b:y`, `"-" is ignored`, true},
		{`a:/^\d+$/`, "plain characters here", false},
		{`a:x OR b:[2 TO 1]`, "the range is empty", true},
		{`a:{x TO x]`, "the range is empty", false},
		{`a:e\-m*`, "one word at a time", false},
		{`a:/new york/`, "one word at a time", false},
		{`a:x AND (NOT b:y)`, "only prohibited clauses", false},
		{`a:"?"`, "has no words", false},
		{`a:1 -a:1`, "", false},
		{`a:x -*:*`, "", false},
		{`*:* -a:x b:/x\$/`, "one word at a time", false},
		{`*:* -a:x`, "", true},
	} {
		b := NewBuilder(Options{})
		warnings, err := b.Add(c.query)
		require.NoError(t, err)
		if c.warning == "" {
			assert.Empty(t, warnings, c.query)
		} else if assert.Len(t, warnings, 1, c.query) {
			assert.ErrorContains(t, &warnings[0], c.warning)
		}
		assert.Equal(t, c.canMatch, b.Build().CanMatch(0), c.query)
	}
}

func TestInvalidJSONLeavesNothingBehind(t *testing.T) {
	s := compile(t, Options{}, `a.b:x`)
	for _, doc := range []string{``, `{"a":{"b":"x",`, `{"a":{"b":"x"}} {}`, `{"other":[01],"a":{"b":"x"}}`, `{"a":[}`} {
		_, err := s.Match(nil, []byte(doc))
		require.Error(t, err, doc)
		assert.Empty(t, match(t, s, `{"b":"x"}`))
	}
}
