package playground

// A section is a part of the short reference beside the editors. docs/rules.md is the long one.
type section struct {
	Title   string
	Open    bool
	Entries []entry
}

type entry struct{ Code, Meaning string }

var reference = []section{
	{"Queries", true, []entry{
		{`status:paid`, "A word in a field, in any letter case"},
		{`customer.name:(ann OR bo)`, "Either word, in a nested field"},
		{`note:"arrived damaged"`, "A phrase"},
		{`(a:1 AND b:2) OR c:3`, "Mix AND and OR only with parentheses"},
		{`*:* -status:paid`, "Everything, except"},
		{`qty:[10 TO *]`, "Integers. {} leaves an end out."},
		{`total:[9.5 TO 20.0]`, "Floats, which never match integers"},
		{`zip:"10115"`, "A number that the document quotes"},
		{`name:jo* name:jhon~1`, "A prefix, and a word with one typo"},
		{`note:*`, "The field has some word"},
	}},
	{"Templates", true, []entry{
		{`'{{customer}}'`, "Alone, a value keeps its type"},
		{`'Order {{id}}'`, "Elsewhere it becomes text"},
		{`'{{$this}}'`, "The whole document"},
		{`'{{#map lines}}': '{{sku}}'`, "A list, with $index, $parent and $root. #flatmap joins lists."},
		{`'{{$key}} {{$topic}} {{$headers.trace}}'`, "The record, with extended_rules"},
	}},
	{"Keys of a rule", false, []entry{
		{`name: unpaid`, "Shows in metadata and metrics"},
		{`defaults: {phone: null}`, "Stands in for a missing value"},
		{`on_mismatch: skip`, "A missing value skips the rule, and does not fail the record"},
		{`search_enclosing: true`, "A map sees the fields around it"},
		{`enabled: false`, "Switches it off, with extended_rules"},
		{`topic: 'orders.{{status}}'`, "Where its messages go, with extended_rules"},
	}},
	{"Settings", false, []entry{
		{`extended_rules: true`, "Turns on enabled, topic, $key, $topic and $headers"},
		{`default_topic: actions`, "For rules without a topic"},
		{`require_tests: true`, "Each rule needs a test in its file"},
		{`query: {mixed_numbers: true}`, "Integers and floats match each other"},
		{`query: {numbers_exist: true}`, "f:* finds numbers too"},
		{`query: {pure_negation: true}`, "-a:1 needs no *:*"},
		{`query: {types: {day: date}}`, "Or keyword, text, integer, float"},
		{`query: {default_fields: [note]}`, "For values without a field"},
		{`syntax: {start: '<<', end: '>>'}`, "Other delimiters"},
	}},
}
