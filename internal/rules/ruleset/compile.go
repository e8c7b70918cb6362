package ruleset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/template"
	"github.com/nekton/nekton/internal/textfile"
)

const maxReportedErrors = 10

// Dialect is how the queries and templates of a rule file are read.
type Dialect struct {
	Queries   lucene.Options
	Templates *template.Compiler
}

// Read reads a rule file, up to the limit on its size.
func Read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, jsondoc.MaxBytes+1))
	if len(data) > jsondoc.MaxBytes {
		return nil, fmt.Errorf("the rules are larger than the limit of %d MiB", jsondoc.MaxBytes>>20)
	}
	return data, err
}

// ReadFile is Read for a path.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file)
}

// Compile reads a rule file. Its error names each bad rule, up to ten.
func (d Dialect) Compile(file []byte) (*Set, error) {
	text, err := textfile.Decode(file)
	if err != nil {
		return nil, err
	}
	sources, err := split(text)
	if err != nil {
		return nil, err
	}
	set, queries := &Set{Rules: make([]Rule, len(sources))}, lucene.NewBuilder(d.Queries)
	var problems []error
	for i, source := range sources {
		rule := &set.Rules[i]
		rule.Index = i
		warnings, err := d.compileRule(rule, source, queries)
		for _, warning := range warnings {
			set.Warnings = append(set.Warnings, fmt.Sprintf("%s: %s", rule, warning))
		}
		if err != nil {
			if problems = append(problems, fmt.Errorf("%s: %w", rule, err)); len(problems) == maxReportedErrors {
				break
			}
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	set.queries = queries.Build()
	for i := range set.Rules {
		if !set.queries.CanMatch(i) {
			set.Warnings = append(set.Warnings, fmt.Sprintf("%s can never match", &set.Rules[i]))
		}
	}
	if len(set.Rules) == 0 {
		set.Warnings = append(set.Warnings, "there are no rules, so every record is dropped")
	}
	return set, nil
}

func split(file []byte) (rules []jsontext.Value, err error) {
	if err := jsondoc.Validate(file); err != nil {
		return nil, locate(file, err)
	}
	if kind := jsontext.Value(file).Kind(); kind != '[' {
		return nil, fmt.Errorf(`the rules must be a JSON array, such as [{"query": "a:1", "template": {}}], not %s`, jsondoc.Describe(kind))
	}
	err = jsondoc.Read(file, func(r *jsondoc.Reader) error {
		return r.Array(func() error {
			rule, err := r.Raw()
			rules = append(rules, rule)
			return err
		})
	})
	return rules, err
}

// locate gives the line of a JSON error, which people who edit a file need more than its offset.
func locate(file []byte, err error) error {
	cause := jsontext.NewDecoder(bytes.NewReader(file), jsontext.AllowDuplicateNames(true)).SkipValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
		line := 1 + bytes.Count(file[:syntax.ByteOffset], []byte("\n"))
		return fmt.Errorf("the rules are not valid JSON: line %d: %w", line, syntax.Err)
	}
	return fmt.Errorf("the rules cannot be read: %w", err)
}

func (d Dialect) compileRule(rule *Rule, source jsontext.Value, queries *lucene.Builder) (warnings []string, err error) {
	members, err := jsondoc.Members(nil, source)
	if err != nil {
		return nil, err
	}
	if name := jsondoc.Find(members, "name"); name.Kind() != 'n' {
		rule.Name = string(jsondoc.Text(name))
	}
	var options template.Options
	var keys [][]byte
	for _, m := range members {
		keys = append(keys, jsondoc.Text(m.Name))
		switch key := string(jsondoc.Text(m.Name)); key {
		case "name", "query", "template":
		case "defaults", "on_mismatch", "search_enclosing":
			if err := readOption(key, m.Value, rule, &options); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		default:
			warnings = append(warnings, fmt.Sprintf("the key %q is ignored", key))
		}
	}

	if key := jsondoc.Repeated(keys); key != nil {
		warnings = append(warnings, fmt.Sprintf("the key %q occurs twice, and only the last counts", key))
	}

	query, body := jsondoc.Find(members, "query"), jsondoc.Find(members, "template")
	if query.Kind() != '"' {
		return nil, fmt.Errorf(`"query" must be a string, found %s`, jsondoc.Describe(query.Kind()))
	}
	if body == nil {
		return nil, errors.New(`"template" is missing`)
	}
	rule.Query = string(jsondoc.Text(query))
	problems, err := queries.Add(rule.Query)
	if err != nil {
		return nil, fmt.Errorf("query: %w", err)
	}
	for _, problem := range problems {
		warnings = append(warnings, "query: "+problem.Error())
	}
	if rule.Template, err = d.Templates.Compile(body, options); err != nil {
		return nil, fmt.Errorf("template: %w", err)
	}
	return warnings, nil
}

func readOption(key string, value jsontext.Value, rule *Rule, options *template.Options) error {
	text := strings.ToLower(string(jsondoc.Text(value)))
	switch {
	case value.Kind() == 'n':
	case key == "defaults":
		defaults, err := jsondoc.Members(nil, value)
		options.Defaults = map[string]jsontext.Value{}
		for _, m := range defaults {
			options.Defaults[string(jsondoc.Text(m.Name))] = m.Value
		}
		return err
	case key == "on_mismatch":
		if rule.skipMismatch = text == "skip"; !rule.skipMismatch && text != "fail" {
			return errors.New(`must be "fail" or "skip"`)
		}
	default:
		if options.SearchEnclosing = text == "true"; !options.SearchEnclosing && text != "false" {
			return errors.New("must be true or false")
		}
	}
	return nil
}
