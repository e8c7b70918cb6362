package checks

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/pipeline"
)

// choosesTopics reports whether a rules_transform sets kafka_topic, as far as its own fields show.
func choosesTopics(c *pipeline.Component) bool {
	rules := slices.Concat(c.List("rules"), c.List("rules", "rules"))
	return c.Text("default_topic") != "" || strings.EqualFold(c.Text("extended_rules"), "true") &&
		slices.ContainsFunc(rules, func(rule *yaml.Node) bool { return pipeline.Lookup(rule, "topic") != nil })
}

// rulesBeforeKafka leaves alone an output in a switch, whose case may look at the topic.
func (f *flow) rulesBeforeKafka(c *pipeline.Component) {
	if f.routed && !strings.Contains(c.Text("topic"), "${!") && !f.within("output", "switch") {
		f.report.add(c, false, "ignored-topic", "the rules choose a topic, but this output writes everything to one; set topic: '${! @kafka_topic }'")
	}
}
