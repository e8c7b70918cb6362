package ruleset

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/lucene/analysis"
	"github.com/nekton/nekton/internal/rules/template"
)

// Settings are the fields of rules_transform that say how rules are read, under their names there.
type Settings struct {
	ExtendedRules       bool            `json:"extended_rules,omitzero"`
	DefaultTopic        string          `json:"default_topic,omitzero"`
	RequireTests        bool            `json:"require_tests,omitzero"`
	PatternBudget       int             `json:"pattern_budget,omitzero"`
	QueryFieldSeparator string          `json:"query_field_separator,omitzero"`
	Query               QuerySettings   `json:"query,omitempty"`
	Syntax              template.Syntax `json:"syntax,omitzero"`
}

// QuerySettings are the additions to the query language. See lucene.Options.
type QuerySettings struct {
	DefaultFields      []string          `json:"default_fields,omitempty"`
	FieldGroups        []FieldGroup      `json:"field_groups,omitempty"`
	Types              map[string]string `json:"types,omitempty"`
	Analyzers          map[string]string `json:"analyzers,omitempty"`
	MixedNumbers       bool              `json:"mixed_numbers,omitzero"`
	Compat             bool              `json:"compat,omitzero"`
	NumbersExist       bool              `json:"numbers_exist,omitzero"`
	QuotedRangesAsText bool              `json:"quoted_ranges_as_text,omitzero"`
	PureNegation       bool              `json:"pure_negation,omitzero"`
}

// FieldGroup is a name that stands for several fields.
type FieldGroup struct {
	Name   string   `json:"name"`
	Fields []string `json:"fields"`
}

// DefaultPatternBudget is about six seconds of work, in millions of steps.
const DefaultPatternBudget = 250

// DefaultSettings are those of kafka-transform.
func DefaultSettings() Settings {
	return Settings{PatternBudget: DefaultPatternBudget, QueryFieldSeparator: ".", Syntax: template.DefaultSyntax}
}

// WithoutDefaults leaves out what a configuration need not say.
func (s Settings) WithoutDefaults() Settings {
	defaults := DefaultSettings()
	clearIf(&s.PatternBudget, defaults.PatternBudget)
	clearIf(&s.QueryFieldSeparator, defaults.QueryFieldSeparator)
	clearIf(&s.Syntax, defaults.Syntax)
	return s
}

func clearIf[T comparable](setting *T, value T) {
	if *setting == value {
		*setting = *new(T)
	}
}

// SettingError is a fault in one of the Settings.
type SettingError struct {
	Path []string
	Err  error
}

func (e *SettingError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }

func settingError(err error, path ...string) *SettingError {
	if err == nil {
		return nil
	}
	return &SettingError{path, err}
}

// Dialect checks the settings, and makes them ready for use. The error is a *SettingError.
func (s Settings) Dialect() (Dialect, error) {
	templates, errSyntax := template.NewCompiler(s.Syntax)
	types, errTypes := parseValues("types", s.Query.Types, lucene.ParseType)
	analyzers, errAnalyzers := parseValues("analyzers", s.Query.Analyzers, analysis.Parse)
	queries := lucene.Options{
		FieldSeparator:     s.QueryFieldSeparator,
		DefaultFields:      s.Query.DefaultFields,
		FieldGroups:        map[string][]string{},
		FieldTypes:         types,
		Analyzers:          analyzers,
		MixedNumbers:       s.Query.MixedNumbers,
		Compat:             s.Query.Compat,
		NumbersExist:       s.Query.NumbersExist,
		QuotedRangesAsText: s.Query.QuotedRangesAsText,
		PureNegation:       s.Query.PureNegation,
	}
	for _, group := range s.Query.FieldGroups {
		queries.FieldGroups[strings.TrimSpace(group.Name)] = group.Fields
	}
	if err := cmp.Or(settingError(errSyntax, "syntax"), errTypes, errAnalyzers, s.checkValues(), settingError(queries.Validate(), "query")); err != nil {
		return Dialect{}, err
	}
	return Dialect{settings: s, queries: queries, templates: templates}, nil
}

func (s Settings) checkValues() *SettingError {
	switch {
	case s.QueryFieldSeparator == "":
		return settingError(errors.New("must not be empty"), "query_field_separator")
	case s.PatternBudget < 1:
		return settingError(errors.New("must be at least 1"), "pattern_budget")
	case slices.ContainsFunc(s.Query.FieldGroups, func(g FieldGroup) bool { return strings.TrimSpace(g.Name) == "" }):
		return settingError(errors.New("a group's name must not be empty"), "query", "field_groups")
	case s.DefaultTopic != "":
		return settingError(template.CheckTopic(s.DefaultTopic), "default_topic")
	}
	return nil
}

func parseValues[T any](setting string, texts map[string]string, parse func(string) (T, error)) (map[string]T, *SettingError) {
	values := map[string]T{}
	for _, field := range slices.Sorted(maps.Keys(texts)) {
		value, err := parse(strings.TrimSpace(texts[field]))
		if err != nil {
			return nil, settingError(err, "query", setting, field)
		}
		values[field] = value
	}
	return values, nil
}
