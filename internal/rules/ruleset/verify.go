package ruleset

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/rulefile"
)

// Test is a record that the rules must not fail on, kept in their file.
type Test struct {
	index  int
	name   string
	record record.Record
	// emits is checked only if the test has that key.
	emits    []jsontext.Value
	hasEmits bool
}

func (t *Test) problem(key string, err error) *Problem {
	return &Problem{Subject: named("test", t.index, t.name), Place: rulefile.Place{Path: []string{"tests", strconv.Itoa(t.index), key}}, Err: err}
}

func readTest(index int, source jsontext.Value) (Test, *Problem) {
	t := Test{index: index}
	members, err := jsondoc.Members(nil, source)
	if err == nil {
		t.name = string(textOrNull(jsondoc.Find(members, "name")))
		err = checkKeys(members, "name", "document", "key", "topic", "headers", "emits")
	}
	if err != nil {
		return t, t.problem("", err)
	}
	t.record = record.Record{
		Value: jsondoc.Find(members, "document"),
		Key:   textOrNull(jsondoc.Find(members, "key")),
		Topic: string(textOrNull(jsondoc.Find(members, "topic"))),
	}
	if kind := jsontext.Value(t.record.Value).Kind(); kind != '{' {
		return t, t.problem("document", fmt.Errorf(`"document" must be an object, found %s`, jsondoc.Describe(kind)))
	}
	if value := jsondoc.Find(members, "headers"); value != nil && value.Kind() != 'n' {
		headers, err := jsondoc.Members(nil, value)
		if err != nil {
			return t, t.problem("headers", fmt.Errorf("headers: %w", err))
		}
		for _, h := range headers {
			t.record.Headers = append(t.record.Headers, record.Header{Key: string(jsondoc.Text(h.Name)), Value: textOrNull(h.Value)})
		}
	}
	emits := jsondoc.Find(members, "emits")
	if t.emits, err = elements(emits); err != nil {
		return t, t.problem("emits", fmt.Errorf("emits: %w", err))
	}
	t.hasEmits = emits != nil
	return t, nil
}

func textOrNull(value jsontext.Value) []byte {
	if value.Kind() == 'n' {
		return nil
	}
	return jsondoc.Text(value)
}

// Verify runs the file's tests. The error is Problems, with up to ten.
func (s *Set) Verify() error {
	var problems Problems
	tested := make([]bool, len(s.Rules))
	for i := 0; i < len(s.Tests) && len(problems) < maxReportedErrors; i++ {
		if problem := s.run(&s.Tests[i], tested); problem != nil {
			problems = append(problems, problem)
		}
	}
	checksCoverage := s.requiresTests && len(problems) == 0
	for i := 0; checksCoverage && i < len(s.Rules) && len(problems) < maxReportedErrors; i++ {
		if rule := &s.Rules[i]; !tested[i] && !rule.Disabled {
			problems = append(problems, rule.problem("", errors.New(`no test makes it emit, which require_tests demands; add a document that it matches under "tests"`)))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return problems
}

// run notes in tested which rules emit.
func (s *Set) run(t *Test, tested []bool) *Problem {
	results, err := s.Apply(&t.record)
	if err != nil {
		problem := t.problem("document", err)
		if inRule, ok := errors.AsType[*Problem](err); ok {
			problem.Place = inRule.Place
		}
		return problem
	}
	results = slices.DeleteFunc(results, func(r Result) bool { return r.Skipped != nil })
	for _, result := range results {
		tested[result.Rule.Index] = true
	}
	if !t.hasEmits {
		return nil
	}
	var problem *Problem
	if len(results) != len(t.emits) {
		problem = t.problem("emits", fmt.Errorf(`the rules emit %d and "emits" lists %d`, len(results), len(t.emits)))
	}
	for i := 0; problem == nil && i < len(results); i++ {
		if !bytes.Equal(canonical(results[i].JSON), canonical(t.emits[i])) {
			problem = t.problem("emits", fmt.Errorf(`%s emits something other than item %d of "emits"`, results[i].Rule, i))
		}
	}
	if problem != nil {
		problem.Detail = "the rules emit " + preview(results)
	}
	return problem
}

// canonical sorts keys and settles escapes. Numbers keep their digits, since 7 and 7.0
// are different things to the next rule and to a sink.
func canonical(json []byte) []byte {
	value := jsontext.Value(json).Clone()
	_ = value.Format(jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true)) // it is valid
	return value
}

func preview(results []Result) string {
	const most = 2000
	var texts [][]byte
	for _, result := range results {
		texts = append(texts, result.JSON[:min(len(result.JSON), most)])
	}
	list := fmt.Sprintf("[%s]", bytes.Join(texts, []byte(", ")))
	if len(list) > most {
		return strings.ToValidUTF8(list[:most], "") + "…"
	}
	return list
}
