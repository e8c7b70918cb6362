package rules

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/textfile"
)

// A trial prints what a rule set makes of documents.
type trial struct {
	set           *ruleset.Set
	around        record.Record // all but the value
	out, warnings io.Writer
	explain       bool
	only          *ruleset.Rule // the one rule to show, if any

	documents, failures int
	warned              map[clause]bool
}

// A clause is a rule's index and an offset in its query.
type clause [2]int

func (t *trial) summarize() error {
	switch tests := len(t.set.Tests); {
	case t.failures > 0:
		return fmt.Errorf("%d of %s would fail", t.failures, display.Count(t.documents, "document"))
	case t.documents > 0:
	case tests > 0:
		fmt.Fprintf(t.out, "%s, %s passed, no errors, %s\n", display.Count(len(t.set.Rules), "rule"), display.Count(tests, "test"), display.Count(len(t.set.Warnings), "warning"))
	default:
		fmt.Fprintf(t.out, "%s, no errors, %s\n", display.Count(len(t.set.Rules), "rule"), display.Count(len(t.set.Warnings), "warning"))
	}
	return nil
}

func (t *trial) focus(nameOrIndex string) error {
	i := slices.IndexFunc(t.set.Rules, func(r ruleset.Rule) bool { return r.Name == nameOrIndex || strconv.Itoa(r.Index) == nameOrIndex })
	if i < 0 {
		return fmt.Errorf("no rule has the name or index %q; indexes start at 0", nameOrIndex)
	}
	t.only = &t.set.Rules[i]
	return nil
}

func (t *trial) shows(rule *ruleset.Rule) bool { return t.only == nil || t.only == rule }

func (t *trial) tryAll(source io.Reader) error {
	decoder := jsontext.NewDecoder(textfile.NewReader(source), jsontext.AllowDuplicateNames(true))
	for {
		document, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if notText, ok := errors.AsType[textfile.Error](err); ok {
			return notText
		}
		t.documents++
		if err != nil {
			return fmt.Errorf("document %d is not valid JSON: %s", t.documents, strings.TrimPrefix(err.Error(), "jsontext: "))
		}
		t.try(document)
	}
}

func (t *trial) try(document jsontext.Value) {
	fmt.Fprintf(t.out, "document %d\n", t.documents)
	if kind := document.Kind(); kind != '{' {
		fmt.Fprintf(t.out, "  is dropped: it is %s, and only an object can match\n", jsondoc.Describe(kind))
		return
	}
	if t.explain {
		explanations, _ := t.set.Explain(document) // Apply reports the same error
		for i, e := range explanations {
			if rule := &t.set.Rules[i]; t.shows(rule) {
				t.printExplanation(e, rule.String()+" ", 1)
			}
		}
	}
	t.warnOfMistypes(document)
	rec := t.around
	rec.Value = document
	results, err := t.set.Apply(&rec)
	results = slices.DeleteFunc(results, func(r ruleset.Result) bool { return !t.shows(r.Rule) })
	switch {
	case err != nil:
		t.failures++
		fmt.Fprintf(t.out, "  fails: %v\n", err)
	case len(results) == 0:
		fmt.Fprintln(t.out, "  emits nothing")
	}
	for _, result := range results {
		switch {
		case result.Skipped != nil:
			fmt.Fprintf(t.out, "  %s is skipped: %v\n", result.Rule, result.Skipped)
		case result.Topic != "":
			fmt.Fprintf(t.out, "  %s emits %s to %s\n", result.Rule, result.JSON, result.Topic)
		default:
			fmt.Fprintf(t.out, "  %s emits %s\n", result.Rule, result.JSON)
		}
	}
}

// warnOfMistypes names each clause once, at the first document that shows its fault.
func (t *trial) warnOfMistypes(document jsontext.Value) {
	byRule, _ := t.set.Mistypes(document) // Apply reports the same error
	for i, warnings := range byRule {
		for _, warning := range warnings {
			if at := (clause{i, warning.Place.Within.Start}); t.shows(&t.set.Rules[i]) && !t.warned[at] {
				t.warned[at] = true
				fmt.Fprintf(t.warnings, "warning: document %d: %v\n", t.documents, warning)
			}
		}
	}
}

func (t *trial) printExplanation(e lucene.Explanation, label string, depth int) {
	indent, verdict := strings.Repeat("  ", depth), "does not match"
	if e.Matched {
		verdict = "matches"
	}
	if e.Source == "" {
		fmt.Fprintf(t.out, "%s%s%s: %s\n", indent, label, verdict, e.Reason)
	} else {
		fmt.Fprintf(t.out, "%s%s%s: %s\n%s  %s\n", indent, label, verdict, e.Source, indent, e.Reason)
	}
	for _, clause := range e.Clauses {
		t.printExplanation(clause, string(clause.Occur)+", ", depth+1)
	}
}
