package ruleset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/template"
)

const (
	maxReportedErrors = 10
	progressInterval  = time.Second
)

var errNeverMatches = errors.New("can never match")

// Dialect is how the queries and templates of a rule file are read. It comes from Settings.
type Dialect struct {
	// Progress, if set, is given a sentence each second that a file takes to compile.
	Progress func(sentence string)
	// Interrupt, if set, can end the work of compiling and applying. See lucene.Options.
	Interrupt func() error
	// MaxResultBytes, if set, lowers the limit on what a template renders.
	MaxResultBytes int

	settings  Settings
	queries   lucene.Options
	templates *template.Compiler
}

// Fields lists what queries can find in a document. See lucene.Fields.
func (d Dialect) Fields(json []byte, most int) (fields []lucene.Field, more bool, err error) {
	return lucene.Fields(d.queries, json, most)
}

// Compile reads a rule file, and refuses it unless it passes its own tests.
func (d Dialect) Compile(data []byte) (*Set, error) {
	file, err := Parse(data)
	if err != nil {
		return nil, err
	}
	set, err := d.Build(file)
	if err == nil {
		err = set.Verify()
	}
	if err != nil {
		return nil, err
	}
	return set, nil
}

// Build compiles a file without running its tests. The error is Problems, with up to ten.
func (d Dialect) Build(file *File) (*Set, error) {
	d.queries.Interrupt = d.Interrupt
	c := compilation{
		Dialect: d, builder: lucene.NewBuilder(d.queries), reported: time.Now(),
		set: &Set{Rules: make([]Rule, len(file.Rules)), requiresTests: d.settings.RequireTests},
	}
	c.builder.OnPattern = c.spend
	var problems Problems
	for i, source := range file.Rules {
		c.done = i
		c.reportProgress()
		rule := &c.set.Rules[i]
		rule.Index, rule.path = i, append(slices.Clip(file.rulesPath), strconv.Itoa(i))
		if problem := c.compileRule(rule, source); problem != nil {
			if problems = append(problems, problem); len(problems) == maxReportedErrors || c.isOverBudget() {
				return nil, problems
			}
		}
	}
	for i, source := range file.Tests {
		test, problem := readTest(i, source)
		if c.set.Tests = append(c.set.Tests, test); problem != nil && len(problems) < maxReportedErrors {
			problems = append(problems, problem)
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	c.set.queries = c.builder.Build()
	c.checkWhole()
	return c.set, nil
}

// A compilation is the making of one Set.
type compilation struct {
	Dialect
	set     *Set
	builder *lucene.Builder

	done     int   // rules
	steps    int64 // that patterns have taken
	reported time.Time
}

// spend counts steps and not time, so that lint and every machine agree on what loads.
func (c *compilation) spend(steps int) error {
	c.steps += int64(steps)
	c.reportProgress()
	if c.isOverBudget() {
		return fmt.Errorf("the wildcards and regular expressions up to here take more than %d million steps to compile, "+
			"this one %d; simplify those with long repeats, such as /.*a.{12}/, or raise pattern_budget", c.settings.PatternBudget, steps)
	}
	return nil
}

func (c *compilation) isOverBudget() bool { return c.steps/1e6 >= int64(c.settings.PatternBudget) }

func (c *compilation) reportProgress() {
	if c.Progress != nil && time.Since(c.reported) >= progressInterval {
		c.reported = time.Now()
		c.Progress(fmt.Sprintf("Compiled %d of %d rules, with %.0f%% of pattern_budget",
			c.done, len(c.set.Rules), float64(c.steps)/1e4/float64(c.settings.PatternBudget)))
	}
}

func (c *compilation) warn(p *Problem) { c.set.Warnings = append(c.set.Warnings, p) }

// checkWhole gives the warnings that need all the rules.
func (c *compilation) checkWhole() {
	rules := c.set.Rules
	someRoute := slices.ContainsFunc(rules, func(r Rule) bool { return r.hasTopic })
	for i := range rules {
		rule := &rules[i]
		if !rule.Disabled && !c.set.queries.CanMatch(i) {
			c.warn(rule.problem("query", errNeverMatches))
		}
		if !rule.Disabled && !rule.hasTopic && someRoute {
			c.warn(rule.problem("", errors.New("it has no topic, unlike others, so its messages keep the one they were read from; give it one, or set default_topic")))
		}
	}
	switch {
	case len(rules) == 0:
		c.warn(&Problem{Err: errors.New("there are no rules, so every record is dropped")})
	case !slices.ContainsFunc(rules, func(r Rule) bool { return !r.Disabled }):
		c.warn(&Problem{Err: errors.New("no rule is enabled, so every record is dropped")})
	}
}
