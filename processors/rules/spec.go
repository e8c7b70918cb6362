// Package rules provides the rules_transform processor, which filters and reshapes JSON
// records with Lucene queries and JSON templates.
package rules

import (
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
)

// markdown lets descriptions write ´ for a backtick.
func markdown(text string) string { return strings.ReplaceAll(text, "´", "`") }

func spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Emits a message for each rule whose Lucene query matches a record, shaped by the rule's JSON template.").
		Description(markdown(`Rules are a list, in JSON or YAML, of objects with a ´query´, a ´template´ and optionally a ´name´, ´defaults´, ´on_mismatch´ and ´search_enclosing´. With ´extended_rules´ they may also have ´enabled´ and ´topic´. To keep [tests](../rules.md#tests-beside-the-rules) with them, give an object with ´rules´ and ´tests´. [Rules](../rules.md) teaches both languages. Set exactly one of ´rules´, ´file´ and ´url´.

Messages come out in rule order, with the record's key, timestamp and headers, and the metadata ´nekton_rule_index´ (from 0) and ´nekton_rule_name´. Copied fields keep their schema. A batch sees one version of the rules.

Tombstones, JSON values other than objects, and records that no rule matches are dropped. A record fails, and emits nothing, if it is not JSON or if a matching rule's template does not fit it.

Rules that are bad, fail their tests or cannot be had at start-up are fatal. Later, the last good rules serve until they expire; then ´on_expiry´ decides, and no record is dropped.`)).
		Fields(
			service.NewAnyField("rules").
				Description("The rules, as a YAML list or as a string that holds a rule file. From a list, the keys of a template's objects come out sorted.").
				Optional(),
			service.NewStringField("file").Description("A JSON or YAML file of rules, which is reloaded when it changes.").Optional(),
			service.NewURLField("url").
				Description(markdown("Where to GET the rules. The response's ´Cache-Control´ and ´ETag´ say when and how to ask again.")).
				Example("https://rules.example.com/orders.json").Optional(),
		).
		Fields(ruleFields()...).
		Fields(reloadFields()...).
		Fields(
			syntaxField(),
			service.NewStringField("query_field_separator").Description("What joins nested keys into a field name in queries.").Default("."),
			queryField(),
		).
		Example("Inline rules", "Turns each large, unpaid order into an alert.", `
pipeline:
  processors:
    - rules_transform:
        rules:
          - name: unpaid
            query: 'qty:[100 TO *] -status:paid'
            template:
              order: '{{id}}'
              text: '{{customer.name}} ordered {{qty}}'
`)
}

func ruleFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewBoolField("extended_rules").
			Description(markdown("Let a rule's ´enabled´ and ´topic´ count, and let templates read ´$key´, ´$topic´ and ´$headers´. A rule's topic becomes the message's ´kafka_topic´.")).
			Default(false),
		service.NewStringField("default_topic").
			Description(markdown("The ´kafka_topic´ of messages whose rule has no ´topic´. If empty, they keep the one that they were read from.")).
			Default(""),
		service.NewBoolField("require_tests").
			Description("Refuse rules, at start-up and on a reload, unless each enabled one emits for some test in their file.").
			Default(false),
		service.NewIntField("pattern_budget").
			Description("How many millions of steps all wildcards and regular expressions together may take to compile. 40 million take about a second.").
			Default(ruleset.DefaultPatternBudget).Advanced(),
	}
}

func reloadFields() []*service.ConfigField {
	duration := func(name, otherwise, description string) *service.ConfigField {
		return service.NewDurationField(name).Description(markdown(description)).Default(otherwise)
	}
	return []*service.ConfigField{
		duration("poll_interval", "1s", "How often ´file´ is checked for changes.").Advanced(),
		duration("refresh_interval", "10s", "How often ´url´ is asked if its response does not say."),
		duration("expire_after", "30m", "The longest that rules are used after the file or server last confirmed them, whatever the headers say."),
		service.NewStringAnnotatedEnumField("on_expiry", map[string]string{
			string(waitForRules): "Hold the records and keep trying.",
			string(stopPipeline): markdown("Stop the pipeline once ´retry´ has run out."),
		}).Description("What to do when the rules have expired and new ones cannot be had.").Default(string(waitForRules)),
		service.NewStringMapField("headers").Description("Headers to send with each request. They are not sent on to another host after a redirect.").
			Secret().Default(map[string]string{}),
		service.NewTLSToggledField("tls"),
		plugin.TrustStoreField("tls"),
		plugin.KeyStoreField("tls"),
		duration("timeout", "5m", "The longest that one request may take.").Advanced(),
		duration("connect_timeout", "1m", "The longest that connecting may take.").Advanced(),
		duration("idle_timeout", "2m", "The longest that the server may stay silent during a request.").Advanced(),
		service.NewObjectField("retry",
			service.NewIntField("max_retries").Description("How often to try again before giving up.").Default(10),
			duration("base_wait", "50ms", "The first wait, which then doubles."),
			duration("max_wait", "5s", "Where the doubling stops."),
			duration("timeout", "5m", "How long to try in all before giving up."),
		).Description(markdown("How failed requests are repeated. Giving up applies at start-up and under ´on_expiry: stop´.")).Advanced(),
	}
}

func syntaxField() *service.ConfigField {
	text := func(name, otherwise, description string) *service.ConfigField {
		return service.NewStringField(name).Description(description).Default(otherwise)
	}
	defaults := template.DefaultSyntax
	return service.NewObjectField("syntax",
		text("start", defaults.Start, "What opens a placeholder."),
		text("end", defaults.End, "What closes a placeholder. A path cannot contain any of its characters."),
		text("field_separator", defaults.FieldSeparator, "What separates the steps of a path."),
		text("meta_prefix", defaults.MetaPrefix, markdown("What precedes ´this´, ´parent´, ´root´ and ´index´.")),
		text("this_identifier", defaults.ThisIdentifier, "The name of the current value."),
		text("command_prefix", defaults.CommandPrefix, markdown("What precedes ´map´ and ´flatmap´.")),
	).Description("How templates write placeholders.").Advanced()
}

func queryField() *service.ConfigField {
	flag := func(name, description string) *service.ConfigField {
		return service.NewBoolField(name).Description(markdown(description)).Default(false)
	}
	return service.NewObjectField("query",
		service.NewStringListField("default_fields").Description("The fields that a value without a field searches. Any one may match.").
			Example([]string{"title", "body"}).Default([]string{}),
		service.NewObjectListField("field_groups",
			service.NewStringField("name").Description("The name that queries use."),
			service.NewStringListField("fields").Description("The fields that it stands for. Any one may match."),
		).Description("Names that search several fields at once.").Default([]any{}),
		service.NewStringMapField("types").
			Description(markdown("Types by field, in place of inference: ´keyword´, ´text´, ´integer´, ´float´ or ´date´.")).
			Example(map[string]string{"sku": "keyword", "created": "date"}).Default(map[string]string{}),
		service.NewStringMapField("analyzers").
			Description(markdown("How text is split into words, by field: ´standard´, ´whitespace´ or ´keyword´.")).
			Default(map[string]string{}),
		flag("mixed_numbers", "Let integers and floats match each other."),
		flag("compat", "Let a range match those numbers of the other type that kafka-transform found in it, if they do lie in it: ´[10 TO *]´ matches 19.99."),
		flag("numbers_exist", "Let ´f:*´ and ´f:[* TO *]´ match numbers."),
		flag("quoted_ranges_as_text", "Compare text in a range with a quoted end, even if it looks like a number."),
		flag("pure_negation", "Let a group of only prohibited clauses match when none of them does."),
	).Description("Additions to the query language. All are off by default.").Advanced()
}
