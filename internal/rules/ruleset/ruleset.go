// Package ruleset compiles a rule file, a list of queries with templates, and applies it
// to records.
package ruleset

import (
	"errors"
	"fmt"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/template"
)

// Set is a compiled rule file. It is safe for concurrent use.
type Set struct {
	Rules []Rule
	Tests []Test
	// Warnings are about rules that are valid but unlikely to do what was meant.
	Warnings []*Problem

	queries       *lucene.Set
	requiresTests bool
}

// Result is what a matching rule gives.
type Result struct {
	Rule *Rule
	// JSON may share memory with the record. It is nil if the rule was skipped.
	JSON []byte
	// Topic is empty if the message keeps its record's.
	Topic string
	// Skipped is the mismatch that the rule chose to skip.
	Skipped error
}

// Apply returns a result for each rule that matches, in order. If any template fails, the
// whole record does, with a *Problem. Errors never quote the record.
func (s *Set) Apply(rec *record.Record) ([]Result, error) {
	var few [16]int
	json := rec.JSON()
	matches, err := s.queries.Match(few[:0], json)
	if len(matches) == 0 || err != nil {
		return nil, err
	}
	doc, results := template.NewDocument(json), make([]Result, len(matches))
	defer doc.Release()
	for i, n := range matches {
		rule, result := &s.Rules[n], &results[i]
		result.Rule = rule
		if result.JSON, err = rule.Template.Render(doc, rec); err == nil && rule.hasTopic {
			result.Topic, err = rule.Template.RenderTopic(doc, rec)
		}
		switch {
		case err == nil:
		case rule.skipMismatch && errors.Is(err, template.ErrMismatch):
			*result = Result{Rule: rule, Skipped: err}
		default:
			return nil, rule.problem("template", err)
		}
	}
	return results, nil
}

// Explain says, for every rule, why its query does or does not match.
func (s *Set) Explain(json []byte) ([]lucene.Explanation, error) {
	explanations, err := s.queries.Explain(json)
	for i := range explanations {
		if explanations[i].Source = s.Rules[i].Query; s.Rules[i].Disabled {
			explanations[i].Reason = "it is not enabled"
		}
	}
	return explanations, err
}

// Mistypes returns, for every rule, the warnings that only a document can bring out, such
// as a range of whole numbers on a fraction. They quote the document.
func (s *Set) Mistypes(json []byte) ([][]*Problem, error) {
	found, err := s.queries.Mistypes(json)
	byRule := make([][]*Problem, len(found))
	for i, warnings := range found {
		for _, warning := range warnings {
			byRule[i] = append(byRule[i], s.Rules[i].problem("query", fmt.Errorf("query: %w", &warning)))
		}
	}
	return byRule, err
}
