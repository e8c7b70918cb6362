// Package ruleset compiles a rule file, a JSON array of queries with templates, and applies
// it to documents.
package ruleset

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/template"
)

// Set is a compiled rule file. It is safe for concurrent use.
type Set struct {
	Rules []Rule
	// Warnings are about rules that are valid but unlikely to do what was meant.
	Warnings []string

	queries *lucene.Set
}

// Rule is one rule of a Set.
type Rule struct {
	Index    int    // from 0
	Name     string // may be empty
	Query    string
	Template *template.Template

	skipMismatch bool
}

// String names the rule in messages.
func (r *Rule) String() string {
	if r.Name == "" {
		return "rule " + strconv.Itoa(r.Index)
	}
	return fmt.Sprintf("rule %d (%s)", r.Index, r.Name)
}

// Result is what a matching rule gives.
type Result struct {
	Rule *Rule
	// JSON may share memory with the document. It is nil if the rule was skipped.
	JSON []byte
	// Skipped is the mismatch that the rule chose to skip.
	Skipped error
}

// Apply returns a result for each rule that matches, in order. If any template fails, the
// whole document does. Errors never quote the document.
func (s *Set) Apply(json []byte) ([]Result, error) {
	var few [16]int
	matches, err := s.queries.Match(few[:0], json)
	if len(matches) == 0 {
		return nil, err
	}
	doc, results := template.NewDocument(json), make([]Result, len(matches))
	defer doc.Release()
	for i, n := range matches {
		rule := &s.Rules[n]
		rendered, err := rule.Template.Render(doc)
		if err != nil && (!rule.skipMismatch || !errors.Is(err, template.ErrMismatch)) {
			return nil, fmt.Errorf("%s: %w", rule, err)
		}
		results[i] = Result{Rule: rule, JSON: rendered, Skipped: err}
	}
	return results, nil
}

// Explain says, for every rule, why its query does or does not match.
func (s *Set) Explain(json []byte) ([]lucene.Explanation, error) {
	return s.queries.Explain(json)
}
