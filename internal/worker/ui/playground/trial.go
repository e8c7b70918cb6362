package playground

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

const mostFields = 200 // that are listed for one document

// A trial is what the rules make of the documents. The template "report" shows it.
type trial struct {
	Documents []*document
	// Stopped says which limit ended the trial, if one did.
	Stopped      string
	MoreProblems bool

	work     Work
	problems []problem
	reports  map[tone]int
	settings ruleset.Settings
	dialect  ruleset.Dialect
	around   record.Record // all but the value
	// These are nil unless the rules compile.
	file        *ruleset.File
	set         *ruleset.Set
	failedTests error

	mistyped map[[2]int]bool // the clauses that have their warning, by rule and offset
	emitted  int             // bytes
	room     room
}

type document struct {
	Number int
	// Kind is set for what is not an object.
	Kind    string
	Failure error
	Emits   []ruleset.Result
	Rules   []verdict
	// MoreRules are left out, to keep the page quick.
	MoreRules  int
	Fields     []lucene.Field
	MoreFields bool

	json jsontext.Value
}

func try(ctx context.Context, work Work) *trial {
	t := &trial{work: work, mistyped: map[[2]int]bool{}, reports: map[tone]int{}, room: wholePage}
	if field, err := work.checkSize(); err != nil {
		t.add(problem{Tone: isError, Field: field, Message: err.Error()}, nil)
		return t
	}
	t.readDocuments()
	t.readRecord()
	if !t.readSettings() {
		return t
	}
	t.dialect.Interrupt, t.dialect.MaxResultBytes = ctx.Err, mostResultBytes
	t.readRules()
	for _, d := range t.Documents {
		t.tryDocument(d)
		if t.emitted > mostEmittedBytes {
			return stopped("The rules emit more than the playground's limit of %d MiB.", mostEmittedBytes>>20)
		}
	}
	if ctx.Err() != nil { // what was found until then cannot be trusted
		return stopped("This takes longer than the playground's limit of %d seconds.", timeLimit/time.Second)
	}
	return t
}

func stopped[N ~int | ~int64](format string, limit N) *trial {
	return &trial{Stopped: fmt.Sprintf(format, limit)}
}

func (t *trial) tryDocument(d *document) {
	if kind := d.json.Kind(); kind != '{' {
		d.Kind = jsondoc.Describe(kind)
		return
	}
	if d.Fields, d.MoreFields, d.Failure = t.dialect.Fields(d.json, mostFields); d.Failure != nil || t.set == nil {
		return
	}
	explanations, errExplain := t.set.Explain(d.json)
	mistypes, errMistypes := t.set.Mistypes(d.json)
	if d.Failure = errors.Join(errExplain, errMistypes); d.Failure != nil {
		return
	}
	t.reportMistypes(mistypes)
	rec := t.around
	rec.Value = d.json
	results, err := t.set.Apply(&rec)
	if d.Failure = err; err != nil {
		t.report(isError, inRules, t.file.File, err)
	}
	for _, result := range results {
		if t.emitted += len(result.JSON); result.Skipped == nil {
			d.Emits = append(d.Emits, result)
		}
	}
	t.describe(d, explanations, results)
}

func (t *trial) reportMistypes(byRule [][]*ruleset.Problem) {
	for i, warnings := range byRule {
		for _, warning := range warnings {
			if clause := [2]int{i, warning.Place.Within.Start}; !t.mistyped[clause] {
				t.mistyped[clause] = true
				t.report(isWarning, inRules, t.file.File, warning)
			}
		}
	}
}

// Compiled reports whether there are rules to try.
func (t *trial) Compiled() bool { return t.set != nil }

// Messages counts what all documents emit.
func (t *trial) Messages() (n int) {
	for _, d := range t.Documents {
		n += len(d.Emits)
	}
	return n
}

// PassedTests counts the tests in the rule file, if all of them pass.
func (t *trial) PassedTests() int {
	if t.set == nil || t.failedTests != nil {
		return 0
	}
	return len(t.set.Tests)
}
