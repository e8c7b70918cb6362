package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/lucene/analysis"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
)

// dialectFlags mirror the fields of rules_transform.
func dialectFlags() []cli.Flag {
	const queries, templates = "Queries:", "Template syntax:"
	syntax := template.DefaultSyntax
	return []cli.Flag{
		&cli.StringFlag{Category: queries, Name: "query-field-separator", Value: ".", Usage: "what joins nested keys"},
		&cli.StringSliceFlag{Category: queries, Name: "default-field", Usage: "a `FIELD` that values without one search"},
		&cli.StringSliceFlag{Category: queries, Name: "field-group", Usage: "`NAME=A+B` makes NAME search the fields A and B"},
		&cli.StringSliceFlag{Category: queries, Name: "type", Usage: "`FIELD=TYPE`: keyword, text, integer, float or date"},
		&cli.StringSliceFlag{Category: queries, Name: "analyzer", Usage: "`FIELD=ANALYZER`: standard, whitespace or keyword"},
		&cli.BoolFlag{Category: queries, Name: "mixed-numbers", Usage: "let integers and floats match each other"},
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

func readDialect(c *cli.Context) (ruleset.Dialect, error) {
	templates, errSyntax := template.NewCompiler(template.Syntax{
		Start:          c.String("start"),
		End:            c.String("end"),
		FieldSeparator: c.String("field-separator"),
		MetaPrefix:     c.String("meta-prefix"),
		ThisIdentifier: c.String("this-identifier"),
		CommandPrefix:  c.String("command-prefix"),
	})
	types, errTypes := readPairs(c, "type", lucene.ParseType)
	analyzers, errAnalyzers := readPairs(c, "analyzer", analysis.Parse)
	groups, errGroups := readPairs(c, "field-group", func(fields string) ([]string, error) { return strings.Split(fields, "+"), nil })
	queries := lucene.Options{
		FieldSeparator:     c.String("query-field-separator"),
		DefaultFields:      c.StringSlice("default-field"),
		FieldGroups:        groups,
		FieldTypes:         types,
		Analyzers:          analyzers,
		MixedNumbers:       c.Bool("mixed-numbers"),
		NumbersExist:       c.Bool("numbers-exist"),
		QuotedRangesAsText: c.Bool("quoted-ranges-as-text"),
		PureNegation:       c.Bool("pure-negation"),
	}
	return ruleset.Dialect{Queries: queries, Templates: templates}, errors.Join(errSyntax, errTypes, errAnalyzers, errGroups, queries.Validate())
}

func readPairs[T any](c *cli.Context, flag string, parse func(string) (T, error)) (map[string]T, error) {
	pairs := map[string]T{}
	for _, pair := range c.StringSlice(flag) {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--%s takes NAME=VALUE, not %q", flag, pair)
		}
		value, err := parse(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		pairs[strings.TrimSpace(name)] = value
	}
	return pairs, nil
}
