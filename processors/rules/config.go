package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
)

type expiryAction string

const (
	waitForRules expiryAction = "wait"
	stopPipeline expiryAction = "stop"
)

type config struct {
	settings ruleset.Settings
	dialect  ruleset.Dialect
	inline   []byte
	origin   origin // nil for inline rules
	reload   reloadPolicy
}

func readConfig(c plugin.Config) config {
	retry := c.In("retry")
	conf := config{
		settings: readSettings(c),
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
	conf.dialect = checkSettings(c, conf.settings)
	switch given := slices.DeleteFunc([]string{"rules", "file", "url"}, func(name string) bool { return !c.Has(name) }); {
	case len(given) != 1:
		c.Failf("rules", "set exactly one of rules, file and url, not %d", len(given))
	case c.Err() != nil:
	case c.Has("rules"):
		conf.inline = readInline(c)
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
	file, isFile := conf.origin.(*fileOrigin)
	if c.Err() != nil || conf.origin != nil && !isFile {
		return nil
	}
	field, data := "rules", conf.inline
	var set *ruleset.Set
	var err error
	if isFile {
		field = "file"
		data, err = ruleset.ReadFile(file.path)
	}
	if err == nil {
		conf.dialect.Progress = printProgress
		set, err = conf.dialect.Compile(data)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			c.Check(field, err)
		}
		return nil
	}
	return firstWarnings(set)
}

// printProgress is for the checks, which run before there is a log.
func printProgress(sentence string) { fmt.Fprintln(os.Stderr, "rules_transform:", sentence) }

func firstWarnings(set *ruleset.Set) (warnings []string) {
	const most = 20
	for _, warning := range set.Warnings[:min(len(set.Warnings), most)] {
		warnings = append(warnings, warning.Error())
	}
	if more := len(set.Warnings) - most; more > 0 {
		warnings = append(warnings, fmt.Sprintf(`and %d more warnings; "nekton rules" lists them all`, more))
	}
	return warnings
}

func readSettings(c plugin.Config) ruleset.Settings {
	syntax, query := c.In("syntax"), c.In("query")
	s := ruleset.Settings{
		ExtendedRules:       c.Bool("extended_rules"),
		DefaultTopic:        strings.TrimSpace(c.String("default_topic")),
		RequireTests:        c.Bool("require_tests"),
		PatternBudget:       c.Int("pattern_budget", 1),
		QueryFieldSeparator: c.String("query_field_separator"),
		Query: ruleset.QuerySettings{
			DefaultFields:      query.Strings("default_fields"),
			Types:              plugin.Field(query, "types", query.Parsed.FieldStringMap),
			Analyzers:          plugin.Field(query, "analyzers", query.Parsed.FieldStringMap),
			MixedNumbers:       query.Bool("mixed_numbers"),
			Compat:             query.Bool("compat"),
			NumbersExist:       query.Bool("numbers_exist"),
			QuotedRangesAsText: query.Bool("quoted_ranges_as_text"),
			PureNegation:       query.Bool("pure_negation"),
		},
		Syntax: template.Syntax{
			Start:          syntax.String("start"),
			End:            syntax.String("end"),
			FieldSeparator: syntax.String("field_separator"),
			MetaPrefix:     syntax.String("meta_prefix"),
			ThisIdentifier: syntax.String("this_identifier"),
			CommandPrefix:  syntax.String("command_prefix"),
		},
	}
	for _, group := range query.Objects("field_groups") {
		s.Query.FieldGroups = append(s.Query.FieldGroups, ruleset.FieldGroup{Name: group.NonBlank("name"), Fields: group.Strings("fields")})
	}
	return s
}

func checkSettings(c plugin.Config, settings ruleset.Settings) ruleset.Dialect {
	dialect, err := settings.Dialect()
	if bad, ok := errors.AsType[*ruleset.SettingError](err); ok {
		c.Check(strings.Join(bad.Path, "."), bad.Err)
	}
	return dialect
}

func readInline(c plugin.Config) []byte {
	value := plugin.Field(c, "rules", c.Parsed.FieldAny)
	text, isText := value.(string)
	if !isText {
		var err error
		text, err = yamlToJSON(value)
		c.Check("rules", err)
	}
	return []byte(text)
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
