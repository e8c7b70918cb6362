package rules

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/lucene/lucenetest"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
	"github.com/nekton/nekton/internal/schema"
)

func outputs(t *testing.T, config string, docs ...string) []string {
	var batch service.MessageBatch
	for _, doc := range docs {
		batch = append(batch, plugintest.Message(doc))
	}
	out := plugintest.Processor(t, "rules_transform:"+config).Process(batch...)
	for _, msg := range out {
		require.NoError(t, msg.GetError())
	}
	return plugintest.Payloads(out)
}

func TestEmitsInRuleOrderUnderTheSameKey(t *testing.T) {
	p := plugintest.Processor(t, `
rules_transform:
  rules:
    - {name: first, query: "a:x", template: "{{$this}}"}
    - {query: "a:y", template: 1}
    - {query: "*:*", template: "{{absent}}", on_mismatch: skip}
    - {query: "*:*", template: null}`)
	const key = "\xff{ not JSON"
	out := p.Process(plugintest.Message(`{"a":"x"}`, record.MetaKey, key, "trace", "abc", metaRuleName, "earlier"), plugintest.Message(`"a"`))
	require.Equal(t, []string{`{"a":"x"}`, `null`}, plugintest.Payloads(out))
	for i, want := range [][2]string{{"0", "first"}, {"3", ""}} {
		index, _ := out[i].MetaGet(metaRuleIndex)
		name, _ := out[i].MetaGet(metaRuleName)
		assert.Equal(t, want, [2]string{index, name})
		assert.Equal(t, key, string(plugin.RecordOf(out[i]).Key))
		assert.Equal(t, []record.Header{{Key: "trace", Value: []byte("abc")}}, plugin.RecordOf(out[i]).Headers)
	}
}

func TestInlineForms(t *testing.T) {
	assert.Equal(t, []string{`{"a":[7.0,7,true,null,"x"],"z":1}`}, outputs(t, `
  rules: [{query: "*:*", template: {z: "{{n}}", a: [7.0, 7, true, null, x]}}]`, `{"n":1}`))
	assert.Equal(t, []string{`{"z":{"value":9},"a":1.50}`}, outputs(t, `
  syntax: {start: "<<", end: ">>"}
  rules: '[{"query":"value:9","template":{"z":"<<$this>>","a":1.50}}]'`, `{"value":9}`, `{"value":8}`))
}

func TestEveryQuerySettingIsRead(t *testing.T) {
	assert.Equal(t, []string{"0", "1", "2", "3", "4", "5", "6", "7", "8"}, outputs(t, `
  query_field_separator: _
  query:
    default_fields: [w]
    field_groups: [{name: any, fields: [w, o_s]}]
    types: {day: Date}
    analyzers: {w: WHITESPACE}
    mixed_numbers: true
    numbers_exist: true
    quoted_ranges_as_text: true
    pure_negation: true
  rules:
    - {template: 0, query: 'o_s:"15"'}
    - {template: 1, query: 'E-mail'}
    - {template: 2, query: 'any:"15"'}
    - {template: 3, query: 'day:2024-03'}
    - {template: 4, query: 'w:E-*'}
    - {template: 5, query: 'n:7.0'}
    - {template: 6, query: 'n:*'}
    - {template: 7, query: 'o_s:["10" TO "20"]'}
    - {template: 8, query: '-n:8'}`, `{"o":{"s":"15"},"w":"E-mail","day":"2024-03-05","n":7}`))
}

// The playground writes Settings into the unit tests that it gives out, by their JSON names.
func TestSettingsAreNamedAsTheFields(t *testing.T) {
	want := ruleset.Settings{
		ExtendedRules: true, DefaultTopic: "t", RequireTests: true, PatternBudget: 1, QueryFieldSeparator: "_",
		Syntax: template.Syntax{Start: "<", End: ">", FieldSeparator: "/", MetaPrefix: "@", ThisIdentifier: "it", CommandPrefix: "!"},
		Query: ruleset.QuerySettings{
			DefaultFields: []string{"a"}, FieldGroups: []ruleset.FieldGroup{{Name: "g", Fields: []string{"a"}}},
			Types: map[string]string{"a": "text"}, Analyzers: map[string]string{"a": "keyword"},
			MixedNumbers: true, Compat: true, NumbersExist: true, QuotedRangesAsText: true, PureNegation: true,
		},
	}
	text, err := json.Marshal(want)
	require.NoError(t, err)
	parsed, err := spec().ParseYAML(`{"rules": "[]", `+string(text[1:]), nil)
	require.NoError(t, err)
	got, _, err := Load(t.Context(), parsed)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestSchemaFollowsTheTemplate(t *testing.T) {
	p := plugintest.Processor(t, `rules_transform: {rules: [{query: "*:*", template: {when: "{{at}}"}}, {query: "*:*", template: {at: 1}}]}`)
	msg := plugintest.Message(`{"at":"2024-01-01T00:00:00Z"}`)
	msg.MetaSetMut(record.MetaSchema, (*schema.Schema)(nil).WithField("at", &schema.Schema{Kind: schema.TimestampMillis}))
	out := p.Process(msg)
	renamed, _ := record.Value.Schema(plugin.RecordOf(out[0]))
	assert.True(t, renamed.Field("when").Is(schema.TimestampMillis))
	replaced, _ := record.Value.Schema(plugin.RecordOf(out[1]))
	assert.Nil(t, replaced)
}

func writeRules(t testing.TB, rules string) string {
	path := filepath.Join(t.TempDir(), "rules.json")
	require.NoError(t, os.WriteFile(path, []byte(rules), 0o600))
	return path
}

func TestRefusedConfigurations(t *testing.T) {
	for config, want := range map[string]string{
		`{}`:                    "exactly one of rules, file and url",
		`{rules: [], file: x}`:  "exactly one of rules, file and url",
		`{url: "ftp://u:pw@x"}`: "must be an http:// or https:// address",
		`{url: "http://127.0.0.1:1", headers: {a: "pw\nb"}}`:              "HTTP does not allow",
		`{rules: [{query: "n:-5", template: 1}]}`:                         `rule 0: query: position 3`,
		`{rules: [{query: "a:1", template: 2024-01-01}]}`:                 "put dates and keys in quotes",
		`{rules: [], syntax: {start: ""}}`:                                "must not be empty",
		`{rules: [], query: {types: {a: long}}}`:                          `query.types.a: unknown type "long"`,
		`{rules: [], query: {types: {a: date}, analyzers: {a: keyword}}}`: "takes no analyzer",
		`{file: ` + writeRules(t, `[{}]`) + `}`:                           `rule 0: "query" must be a string`,
	} {
		_, err := plugintest.TryProcessor(t, "rules_transform: "+config)
		require.ErrorContains(t, err, want, config)
		assert.NotContains(t, err.Error(), "pw")
		_, err = plugintest.Lint(t, "rules_transform", config)
		assert.ErrorContains(t, err, want, config)
	}
	_, err := plugintest.TryProcessor(t, "rules_transform: {file: absent.json}")
	assert.ErrorContains(t, err, "absent.json: no such file")
}

func TestWarnsWhenRulesLoad(t *testing.T) {
	config := `{file: ` + writeRules(t, `[{"query":"john","template":1}]`) + `}`
	assert.Contains(t, plugintest.Processor(t, "rules_transform: "+config).Log.String(), "this value has no field")
	warnings, err := plugintest.Lint(t, "rules_transform", config)
	require.NoError(t, err)
	assert.Len(t, warnings, 1)
}

// BenchmarkProcessor includes rendering, copying messages and counting.
func BenchmarkProcessor(b *testing.B) {
	g := lucenetest.New(1)
	batch := make(service.MessageBatch, 500)
	for i := range batch {
		batch[i] = plugintest.Message(g.Order(), record.MetaKey, "key")
	}
	var rules []map[string]json.RawMessage
	for n := range 100 {
		rules = append(rules, map[string]json.RawMessage{
			"query":    fmt.Appendf(nil, "%q", g.OrderQuery(n)),
			"template": []byte(`{"order":"{{id}}","text":"{{user.name}} owes {{price}}","skus":{"{{#map lines}}":"{{sku}}"}}`),
		})
	}
	file, err := json.Marshal(rules)
	require.NoError(b, err)
	p := plugintest.Processor(b, "rules_transform: {file: "+writeRules(b, string(file))+"}")
	plugintest.PerCPUSecond(b, len(batch), func() { require.NotEmpty(b, p.Process(batch...)) })
}
