package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/rules/ruleset"
)

// dialectFlags mirror the fields of rules_transform.
func dialectFlags() []cli.Flag {
	const rules, queries, templates = "Rules:", "Queries:", "Template syntax:"
	defaults := ruleset.DefaultSettings()
	syntax := defaults.Syntax
	return []cli.Flag{
		&cli.BoolFlag{Category: rules, Name: "extended-rules", Usage: "let a rule's enabled and topic count, and templates read $key, $topic and $headers"},
		&cli.StringFlag{Category: rules, Name: "default-topic", Usage: "the `TOPIC` of a rule that has none"},
		&cli.BoolFlag{Category: rules, Name: "require-tests", Usage: "refuse a rule that no test in the file makes emit"},
		&cli.IntFlag{Category: rules, Name: "pattern-budget", Value: defaults.PatternBudget, Base: 10, Usage: "millions of steps that all patterns may take to compile"},
		&cli.StringFlag{Category: queries, Name: "query-field-separator", Value: defaults.QueryFieldSeparator, Usage: "what joins nested keys"},
		&cli.StringSliceFlag{Category: queries, Name: "default-field", Usage: "a `FIELD` that values without one search"},
		&cli.StringSliceFlag{Category: queries, Name: "field-group", Usage: "`NAME=A+B` makes NAME search the fields A and B"},
		&cli.StringSliceFlag{Category: queries, Name: "type", Usage: "`FIELD=TYPE`: keyword, text, integer, float or date"},
		&cli.StringSliceFlag{Category: queries, Name: "analyzer", Usage: "`FIELD=ANALYZER`: standard, whitespace or keyword"},
		&cli.BoolFlag{Category: queries, Name: "mixed-numbers", Usage: "let integers and floats match each other"},
		&cli.BoolFlag{Category: queries, Name: "compat", Usage: "let a range match those numbers of the other type that kafka-transform found in it"},
		&cli.BoolFlag{Category: queries, Name: "numbers-exist", Usage: "let f:* and f:[* TO *] match numbers"},
		&cli.BoolFlag{Category: queries, Name: "quoted-ranges-as-text", Usage: "compare text in a range with a quoted end"},
		&cli.BoolFlag{Category: queries, Name: "pure-negation", Usage: "let a group of only prohibited clauses match"},
		&cli.StringFlag{Category: templates, Name: "start", Value: syntax.Start, Usage: "what opens a placeholder"},
		&cli.StringFlag{Category: templates, Name: "end", Value: syntax.End, Usage: "what closes a placeholder"},
		&cli.StringFlag{Category: templates, Name: "field-separator", Value: syntax.FieldSeparator, Usage: "what separates the steps of a path"},
		&cli.StringFlag{Category: templates, Name: "meta-prefix", Value: syntax.MetaPrefix, Usage: "what precedes this, parent, root and index"},
		&cli.StringFlag{Category: templates, Name: "this-identifier", Value: syntax.ThisIdentifier, Usage: "the name of the current value"},
		&cli.StringFlag{Category: templates, Name: "command-prefix", Value: syntax.CommandPrefix, Usage: "what precedes map and flatmap"},
	}
}

// applyFlags lays the flags that are given over the defaults, or over a pipeline's settings.
func applyFlags(c *cli.Context, s *ruleset.Settings) error {
	q := &s.Query
	override(c, c.Bool, map[string]*bool{
		"extended-rules": &s.ExtendedRules, "require-tests": &s.RequireTests, "mixed-numbers": &q.MixedNumbers, "compat": &q.Compat,
		"numbers-exist": &q.NumbersExist, "quoted-ranges-as-text": &q.QuotedRangesAsText, "pure-negation": &q.PureNegation,
	})
	override(c, c.String, map[string]*string{
		"default-topic": &s.DefaultTopic, "start": &s.Syntax.Start, "end": &s.Syntax.End, "field-separator": &s.Syntax.FieldSeparator,
		"meta-prefix": &s.Syntax.MetaPrefix, "this-identifier": &s.Syntax.ThisIdentifier, "command-prefix": &s.Syntax.CommandPrefix,
	})
	override(c, c.Int, map[string]*int{"pattern-budget": &s.PatternBudget})
	override(c, c.StringSlice, map[string]*[]string{"default-field": &q.DefaultFields})
	if c.IsSet("query-field-separator") {
		s.QueryFieldSeparator = cmp.Or(c.String("query-field-separator"), ".")
	}
	var groups map[string]string
	err := errors.Join(addPairs(c, "type", &q.Types), addPairs(c, "analyzer", &q.Analyzers), addPairs(c, "field-group", &groups))
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		q.FieldGroups = append(q.FieldGroups, ruleset.FieldGroup{Name: name, Fields: strings.Split(groups[name], "+")})
	}
	return err
}

func override[T any](c *cli.Context, read func(flag string) T, settings map[string]*T) {
	for flag, setting := range settings {
		if c.IsSet(flag) {
			*setting = read(flag)
		}
	}
}

func addPairs(c *cli.Context, flag string, pairs *map[string]string) error {
	for _, pair := range c.StringSlice(flag) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--%s takes NAME=VALUE, not %q", flag, pair)
		}
		if *pairs == nil {
			*pairs = map[string]string{}
		}
		(*pairs)[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return nil
}
