package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/lucene/analysis"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
)

type expiryAction string

const (
	waitForRules expiryAction = "wait"
	stopPipeline expiryAction = "stop"
)

type config struct {
	dialect ruleset.Dialect
	inline  *ruleset.Set
	origin  origin // nil for inline rules
	reload  reloadPolicy
}

func readConfig(c plugin.Config) config {
	retry := c.In("retry")
	conf := config{
		dialect: readDialect(c),
		reload: reloadPolicy{
			expireAfter: c.Duration("expire_after", time.Millisecond),
			onExpiry:    plugin.Enum(c, "on_expiry", waitForRules, stopPipeline),
			patience:    retry.Duration("timeout", time.Millisecond),
			backoff: plugin.Backoff{
				First:    retry.Duration("base_wait", time.Millisecond),
				Max:      retry.Duration("max_wait", time.Millisecond),
				Attempts: 1 + retry.Int("max_retries", 0),
			},
		},
	}
	switch given := slices.DeleteFunc([]string{"rules", "file", "url"}, func(name string) bool { return !c.Has(name) }); {
	case len(given) != 1:
		c.Failf("rules", "set exactly one of rules, file and url, not %d", len(given))
	case c.Err() != nil:
	case c.Has("rules"):
		conf.inline = compileInline(c, conf.dialect)
	case c.Has("file"):
		interval := c.Duration("poll_interval", time.Millisecond)
		conf.origin = &fileOrigin{path: c.NonBlank("file"), interval: interval}
		conf.reload.backoff.First, conf.reload.backoff.Max = interval, interval
	default:
		conf.origin = newServer(c)
	}
	return conf
}

// lint checks the rules too, unless they are on a server or in a file that is not here.
func lint(c plugin.Config) []string {
	conf := readConfig(c)
	set := conf.inline
	if file, ok := conf.origin.(*fileOrigin); ok && c.Err() == nil {
		data, err := ruleset.ReadFile(file.path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil {
			set, err = conf.dialect.Compile(data)
		}
		c.Check("file", err)
	}
	if set == nil {
		return nil
	}
	return firstWarnings(set)
}

func firstWarnings(set *ruleset.Set) []string {
	const most = 20
	if len(set.Warnings) <= most {
		return set.Warnings
	}
	return append(slices.Clone(set.Warnings[:most]), fmt.Sprintf(`and %d more warnings; "nekton rules" lists them all`, len(set.Warnings)-most))
}

func readDialect(c plugin.Config) ruleset.Dialect {
	syntax, query := c.In("syntax"), c.In("query")
	templates, err := template.NewCompiler(template.Syntax{
		Start:          syntax.String("start"),
		End:            syntax.String("end"),
		FieldSeparator: syntax.String("field_separator"),
		MetaPrefix:     syntax.String("meta_prefix"),
		ThisIdentifier: syntax.String("this_identifier"),
		CommandPrefix:  syntax.String("command_prefix"),
	})
	c.Check("syntax", err)
	options := lucene.Options{
		FieldSeparator:     c.String("query_field_separator"),
		DefaultFields:      query.Strings("default_fields"),
		FieldGroups:        map[string][]string{},
		FieldTypes:         parseValues(query, "types", lucene.ParseType),
		Analyzers:          parseValues(query, "analyzers", analysis.Parse),
		MixedNumbers:       query.Bool("mixed_numbers"),
		Compat:             query.Bool("compat"),
		NumbersExist:       query.Bool("numbers_exist"),
		QuotedRangesAsText: query.Bool("quoted_ranges_as_text"),
		PureNegation:       query.Bool("pure_negation"),
	}
	if options.FieldSeparator == "" {
		c.Failf("query_field_separator", "must not be empty")
	}
	for _, group := range query.Objects("field_groups") {
		options.FieldGroups[group.NonBlank("name")] = group.Strings("fields")
	}
	c.Check("query", options.Validate())
	return ruleset.Dialect{Queries: options, Templates: templates}
}

func parseValues[T any](c plugin.Config, name string, parse func(string) (T, error)) map[string]T {
	values := map[string]T{}
	for key, text := range plugin.Field(c, name, c.Parsed.FieldStringMap) {
		value, err := parse(strings.TrimSpace(text))
		c.Check(name+"."+key, err)
		values[key] = value
	}
	return values
}

func compileInline(c plugin.Config, dialect ruleset.Dialect) *ruleset.Set {
	value := plugin.Field(c, "rules", c.Parsed.FieldAny)
	text, isJSON := value.(string)
	var err error
	if !isJSON {
		text, err = yamlToJSON(value)
	}
	if c.Check("rules", err); err != nil {
		return nil
	}
	set, err := dialect.Compile([]byte(text))
	c.Check("rules", err)
	return set
}

// yamlToJSON writes a value that Benthos read from YAML. Unlike encoding/json, it keeps 7.0 a float.
func yamlToJSON(value any) (string, error) {
	var parts []string
	var problems []error
	add := func(prefix string, value any) {
		part, err := yamlToJSON(value)
		parts, problems = append(parts, prefix+part), append(problems, err)
	}
	switch v := value.(type) {
	case nil:
		return "null", nil
	case bool, int, int64, uint64:
		return fmt.Sprint(v), nil
	case string:
		return string(jsondoc.AppendString(nil, v)), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			break
		}
		number := strconv.FormatFloat(v, 'f', -1, 64)
		if !strings.Contains(number, ".") {
			number += ".0"
		}
		return number, nil
	case []any:
		for _, element := range v {
			add("", element)
		}
		return "[" + strings.Join(parts, ",") + "]", errors.Join(problems...)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			add(string(jsondoc.AppendString(nil, key))+":", v[key])
		}
		return "{" + strings.Join(parts, ",") + "}", errors.Join(problems...)
	}
	return "", fmt.Errorf("JSON has no form for the YAML value %v; put dates and keys in quotes", value)
}
