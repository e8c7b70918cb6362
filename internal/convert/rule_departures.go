package convert

import (
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/rules/lucene"
)

// pointerSyntax finds what a template's path read as JSON Pointer.
var pointerSyntax = regexp.MustCompile(`\{\{[^}"]*(?:/|~[01])[^}"]*\}\}`)

// reportDepartures names the rules that will not do what they did in kafka-transform.
// The setting is absent if they are on a server.
func (c *conversion) reportDepartures(local setting) {
	var rules []struct {
		Query    string         `json:"query"`
		Template jsontext.Value `json:"template"`
	}
	if json.Unmarshal([]byte(local.value), &rules, jsontext.AllowDuplicateNames(true)) != nil {
		c.report.check("The rules are not in the file, so they were not checked. Some queries now match differently, such as n:[10 TO *] on 0.5 and name:Jo* on John. To list yours, convert again with them in rules.local.")
		return
	}
	for i, rule := range rules {
		for _, departure := range lucene.Departures(rule.Query) {
			c.report.check("%s: rule %d, %.100q, %v.", local.key, i, rule.Query, departure.Error())
		}
		if pointerSyntax.Match(rule.Template) {
			c.report.check("%s: in the template of rule %d, /, ~0 and ~1 are now part of a field's name. They were read as JSON Pointer.", local.key, i)
		}
	}
}
