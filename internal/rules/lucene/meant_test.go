package lucene

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/rules/lucene/lucenetest"
)

func meant(warnings []Problem) (queries []string) {
	for _, warning := range warnings {
		queries = append(queries, warning.Meant...)
	}
	return queries
}

func TestWhatWasMeant(t *testing.T) {
	for query, want := range map[string][]string{
		`a:1 AND b:1 OR c:1`:       {`(a:1 AND b:1) OR c:1`, `a:1 AND (b:1 OR c:1)`},
		`a:1 || b:1 && c:1`:        {`a:1 OR (b:1 && c:1)`, `(a:1 OR b:1) AND c:1`},
		`a:1 AND b:1 OR b:2`:       {`a:1 AND (b:1 OR b:2)`, `(a:1 AND b:1) OR b:2`},
		`a:1 b:1 OR c:1`:           {`a:1 AND (b:1 OR c:1)`, `(a:1 b:1) OR c:1`},
		`x:1 f:(a AND b OR c)`:     {`x:1 f:((a AND b) OR c)`, `x:1 f:(a AND (b OR c))`},
		`a:1 OR b:1 AND NOT c:1`:   {`a:1 OR (b:1 AND NOT c:1)`, `(a:1 OR b:1) AND NOT c:1`},
		`a:1 OR NOT b:1`:           {`a:1 OR (*:* NOT b:1)`},
		`-a:1 OR -b:1`:             {`(*:* -a:1) OR (*:* -b:1)`},
		`_exists_:user.name`:       {`user.name:*`},
		`a:1 NOT _exists_:"a b"`:   {`a:1 NOT a\ b:*`},
		`_exists_:(a OR b)`:        {`_exists_:(a:* OR b)`, `_exists_:(a OR b:*)`},
		`_missing_:a`:              {`(*:* -a:*)`},
		`NOT a:1`:                  {`*:* NOT a:1`},
		`é:x and b:y`:              {`é:x AND b:y`},
		`n:>=5`:                    {`n:[5 TO *]`},
		`n<-2.5`:                   {`n:[* TO -2.5}`},
		`total > 100 AND a:1`:      {`total:{100 TO *] AND a:1`},
		`(s != 'on hold')`:         {`((*:* -s:"on hold"))`},
		`n = -5`:                   {`n:\-5`},
		`status=paid`:              {`status:paid`},
		`a:1 OR b:1 OR c:1`:        nil,
		`a:1 OR b:1 -c:1`:          nil,
		`-c:1 a:1 OR b:1`:          nil,
		`(a:1 AND b:1) OR c:1`:     nil,
		`a:1 AND b:1 AND NOT c:1`:  nil,
		`a:_exists_ exists:b a:OK`: nil,
	} {
		warnings, err := NewBuilder(Options{}).Add(query)
		require.NoError(t, err, query)
		assert.Equal(t, want, meant(warnings), query)
		assert.Equal(t, want == nil, warnings == nil, query)
	}
}

func TestALongQueryIsNotQuotedWhole(t *testing.T) {
	warnings, err := NewBuilder(Options{}).Add(strings.Repeat("a:1 ", 1000) + "_exists_:b")
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Empty(t, warnings[0].Meant)
	assert.Contains(t, warnings[0].Message, "meant to be b:*")
}

// The first suggestion must be what a programmer would compute, and draw no warning itself.
func TestTheSuggestionHasTheUsualPrecedence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		truths := rapid.SliceOfN(rapid.Bool(), 2, 6).Draw(t, "truths")
		var query, members string
		some, all := false, true
		for i, truth := range truths {
			members += fmt.Sprintf(`,"f%d":%t`, i, truth)
			switch {
			case i == 0:
			case rapid.Bool().Draw(t, "or"):
				query, some, all = query+" OR ", some || all, true
			default:
				query += " AND "
			}
			if rapid.Bool().Draw(t, "not") {
				query, truth = query+"NOT ", !truth
			}
			query, all = query+fmt.Sprintf("f%d:true", i), all && truth
		}
		warnings, err := NewBuilder(Options{}).Add(query)
		require.NoError(t, err)
		if len(warnings) > 0 {
			query = warnings[0].Meant[0]
		}
		b := NewBuilder(Options{})
		warnings, err = b.Add(query)
		require.NoError(t, err)
		require.Empty(t, warnings, query)
		require.Equal(t, some || all, matchesAlone(t, b.Build(), "{"+members[1:]+"}"), query)
	})
}

func TestMistypes(t *testing.T) {
	for _, c := range []struct {
		query, doc, warning, meant string
		options                    Options
	}{
		{query: `n:[100 TO *]`, doc: `{"n":120.5}`, warning: "holds a float, 120.5", meant: `n:([100 TO *] OR [100.0 TO *])`},
		{query: `a:x n:{1 TO 5]`, doc: `{"a":"x","n":[9,2e0]}`, warning: "only integers", meant: `a:x n:({1 TO 5] OR {1.0 TO 5.0])`},
		{query: `n:\-7`, doc: `{"n":-7.0}`, warning: "only integers", meant: `n:(\-7 OR \-7.0)`},
		{query: `n:{9.5 TO *]`, doc: `{"n":10}`, warning: "only floats", meant: `n:([10 TO *] OR {9.5 TO *])`},
		{query: `zip:10115`, doc: `{"zip":"10115"}`, warning: `holds text, "10115"`, meant: `zip:"10115"`},
		{query: `p:12.5`, doc: `{"p":"12.50"}`, warning: "without quotes", meant: `p:"12.50"`},
		{query: `id:(1 OR "007")`, doc: `{"id":7}`, warning: "in quotes matches only text", meant: `id:(1 OR 7)`},
		{query: `n:"-2.5"`, doc: `{"n":-2.5}`, warning: "in quotes matches only text", meant: `n:\-2.5`},
		{query: `n:*`, doc: `{"n":-0.5}`, warning: "numbers_exist", meant: `n:(* OR [* TO 0] OR [0 TO *] OR [* TO 0.0] OR [0.0 TO *])`},
		{query: `7`, doc: `{"n":"7"}`, warning: "without quotes", meant: `"7"`, options: Options{DefaultFields: []string{"n"}}},
		{query: `n:[10 TO 20]`, doc: `{"n":15.5}`, warning: "only integers", meant: `n:([10 TO 20] OR [10.0 TO 20.0])`, options: Options{Compat: true}},
		{query: `zip:[10000 TO 19999]`, doc: `{"zip":"10115"}`, warning: "declare the field"},

		{query: `n:[100 TO *]`, doc: `{"n":5}`},
		{query: `n:([100 TO *] OR [100.0 TO *])`, doc: `{"n":5.5}`},
		{query: `n:(7 OR "7")`, doc: `{"n":8}`},
		{query: `n:7.5`, doc: `{"n":7}`},
		{query: `n:7 m:"a 1"`, doc: `{"n":"seven","m":1}`},
		{query: `n:[10 TO *]`, doc: `{"n":5.5}`, options: Options{Compat: true}},
		{query: `n:[10 TO *]`, doc: `{"n":5.5}`, options: Options{MixedNumbers: true}},
		{query: `n:8`, doc: `{"n":"7"}`, options: Options{FieldTypes: map[string]Type{"n": Integer}}},
	} {
		warnings, err := compile(t, c.options, c.query).Mistypes([]byte(c.doc))
		require.NoError(t, err)
		if c.warning == "" {
			assert.Empty(t, warnings[0], c.query)
			continue
		}
		require.Len(t, warnings[0], 1, c.query)
		assert.Contains(t, warnings[0][0].Message, c.warning)
		assert.Equal(t, c.meant, strings.Join(meant(warnings[0]), ""))
		if c.meant != "" {
			mended := compile(t, c.options, c.meant)
			assert.NotEmpty(t, match(t, mended, c.doc), c.meant)
			warnings, _ = mended.Mistypes([]byte(c.doc))
			assert.Empty(t, warnings[0], c.meant)
		}
	}
}

func TestEverySuggestionCompiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options, g := drawOptions(t), lucenetest.New(rapid.Uint64().Draw(t, "seed"))
		for range 50 {
			query, b := g.Query(), NewBuilder(options)
			warnings, err := b.Add(query)
			if err != nil {
				continue
			}
			mistypes, err := b.Build().Mistypes([]byte(g.Document()))
			require.NoError(t, err)
			for _, suggestion := range meant(append(warnings, mistypes[0]...)) {
				_, err := NewBuilder(options).Add(suggestion)
				require.NoError(t, err, "%s, for %s", suggestion, query)
			}
		}
	})
}

func TestFields(t *testing.T) {
	const doc = `{"a b":{"c":["É-x",7,7.5,true]},"none":null,"empty":[],"day":"2024-01-02","OR":1}`
	options := Options{FieldTypes: map[string]Type{"day": Date}}
	fields, more, err := Fields(options, []byte(doc), 5)
	require.NoError(t, err)
	assert.False(t, more)
	assert.Equal(t, []Field{
		{`a\ b.c`, []Holding{{"word", []string{"e", "x", "true"}, 0}, {"integer", []string{"7"}, 0}, {"float", []string{"7.5"}, 0}}},
		{"none", nil},
		{"empty", nil},
		{"day", []Holding{{"date", []string{"2024-01-02T00:00:00Z"}, 0}}},
		{`\OR`, []Holding{{"integer", []string{"1"}, 0}}},
	}, fields)
	assert.NotEmpty(t, match(t, compile(t, options, fields[0].Name+":x "+fields[4].Name+":1"), doc))

	fields, more, _ = Fields(options, []byte(doc), 2)
	assert.True(t, more)
	assert.Len(t, fields, 2)
}
