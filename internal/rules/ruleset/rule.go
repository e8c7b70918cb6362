package ruleset

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/rules/template"
)

// Rule is one rule of a Set.
type Rule struct {
	Index int    // from 0
	Name  string // may be empty
	// Disabled is a rule that is not read any further, so that a broken one can be switched off.
	Disabled bool
	Query    string
	Template *template.Template

	path                   []string // in the file
	skipMismatch, hasTopic bool
}

// String names the rule in messages.
func (r *Rule) String() string { return named("rule", r.Index, r.Name) }

func (c *compilation) compileRule(rule *Rule, source jsontext.Value) *Problem {
	members, err := jsondoc.Members(nil, source)
	if err != nil {
		return rule.problem("", err)
	}
	if name := jsondoc.Find(members, "name"); name.Kind() != 'n' {
		rule.Name = string(jsondoc.Text(name))
	}
	if value := jsondoc.Find(members, "enabled"); c.settings.ExtendedRules && value != nil {
		enabled, err := readBool(value)
		if err != nil {
			return rule.problem("enabled", fmt.Errorf("enabled: %w", err))
		}
		if rule.Disabled = !enabled; rule.Disabled {
			c.builder.Skip()
			return nil
		}
	}
	options, problem := c.readOptions(rule, members)
	if problem != nil {
		return problem
	}
	if problem := c.compileQuery(rule, jsondoc.Find(members, "query")); problem != nil {
		return problem
	}
	return c.compileTemplate(rule, jsondoc.Find(members, "template"), options)
}

func (c *compilation) compileQuery(rule *Rule, query jsontext.Value) *Problem {
	if query.Kind() != '"' {
		return rule.problem("query", fmt.Errorf(`"query" must be a string, found %s`, jsondoc.Describe(query.Kind())))
	}
	rule.Query = string(jsondoc.Text(query))
	warnings, err := c.builder.Add(rule.Query)
	if err != nil {
		return rule.problem("query", fmt.Errorf("query: %w", err))
	}
	for _, warning := range warnings {
		c.warn(rule.problem("query", fmt.Errorf("query: %w", &warning)))
	}
	return nil
}

func (c *compilation) compileTemplate(rule *Rule, body jsontext.Value, options template.Options) *Problem {
	if body == nil {
		return rule.problem("", errors.New(`"template" is missing`))
	}
	var err error
	if rule.Template, err = c.templates.Compile(body, options); err != nil {
		key := "template"
		if at, ok := errors.AsType[*template.Error](err); ok && at.InTopic {
			key = "topic"
		}
		return rule.problem(key, fmt.Errorf("%s: %w", key, err))
	}
	for _, warning := range rule.Template.Warnings {
		c.warn(rule.problem("template", fmt.Errorf("template: %w", warning)))
	}
	rule.hasTopic = options.Topic != ""
	return nil
}

func (c *compilation) readOptions(rule *Rule, members []jsondoc.Member) (template.Options, *Problem) {
	options := template.Options{
		ReadsRecord: c.settings.ExtendedRules, Topic: c.settings.DefaultTopic,
		Interrupt: c.Interrupt, MaxBytes: c.MaxResultBytes,
	}
	var keys [][]byte
	for _, m := range members {
		keys = append(keys, jsondoc.Text(m.Name))
		switch key := string(jsondoc.Text(m.Name)); {
		case (key == "enabled" || key == "topic") && !c.settings.ExtendedRules:
			c.warn(rule.problem(key, fmt.Errorf("the key %q is ignored; set extended_rules to make it count", key)))
		case key == "name", key == "query", key == "template", key == "enabled":
		case key == "defaults", key == "on_mismatch", key == "search_enclosing", key == "topic":
			if err := readOption(key, m.Value, rule, &options); err != nil {
				return options, rule.problem(key, fmt.Errorf("%s: %w", key, err))
			}
		case key == "tests":
			c.warn(rule.problem(key, errors.New(`the key "tests" is ignored here; make the file an object with "rules" and "tests"`)))
		default:
			c.warn(rule.problem(key, fmt.Errorf("the key %q is ignored", key)))
		}
	}
	if key := jsondoc.Repeated(keys); key != nil {
		c.warn(rule.problem(string(key), fmt.Errorf("the key %q occurs twice, and only the last counts", key)))
	}
	return options, nil
}

func readOption(key string, value jsontext.Value, rule *Rule, options *template.Options) (err error) {
	switch text := string(jsondoc.Text(value)); {
	case value.Kind() == 'n':
	case key == "defaults":
		defaults, err := jsondoc.Members(nil, value)
		options.Defaults = map[string]jsontext.Value{}
		for _, m := range defaults {
			options.Defaults[string(jsondoc.Text(m.Name))] = m.Value
		}
		return err
	case key == "on_mismatch":
		if rule.skipMismatch = strings.EqualFold(text, "skip"); !rule.skipMismatch && !strings.EqualFold(text, "fail") {
			return errors.New(`must be "fail" or "skip"`)
		}
	case key == "topic":
		if options.Topic = strings.TrimSpace(text); value.Kind() != '"' || options.Topic == "" {
			return errors.New("must be the name of a topic, in quotes if it could be taken for something else")
		}
	default:
		options.SearchEnclosing, err = readBool(value)
	}
	return err
}

func readBool(value jsontext.Value) (bool, error) {
	text := strings.ToLower(string(jsondoc.Text(value)))
	if text != "true" && text != "false" {
		return false, errors.New("must be true or false")
	}
	return text == "true", nil
}
