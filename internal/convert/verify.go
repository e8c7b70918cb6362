package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
	"github.com/nekton/nekton/internal/plugin"
	_ "github.com/nekton/nekton/plugins" // the components check their own fields
)

// verify lets each component check its fields, and blames a fault on the key
// that the field came from. So what converts also lints.
func (c *conversion) verify(p plan) {
	c.verifyComponent("input", p.input)
	for _, processor := range p.processors {
		c.verifyComponent("processor", processor)
	}
	c.verifyComponent("output", p.output)
}

func (c *conversion) verifyComponent(kind string, n node) {
	if !n.Present() {
		return
	}
	config := n.Children[0]
	if config.Key == "switch" {
		guarded, _ := find(config.Children[0], "processors")
		config = guarded.Children[0].Children[0]
	}
	if inner, ok := find(config, "processors"); ok {
		c.verifyComponent(kind, inner.Children[0])
	}
	components := plugin.Components()
	declared := components[slices.IndexFunc(components, func(d plugin.Component) bool { return d.Type == kind && d.Name == config.Key })]
	if declared.Lint == nil {
		return
	}
	// A component reports only its first fault. To find the others, replace each faulty
	// value with a valid sample and check again.
	for mended := map[string]bool{}; ; {
		parsed, err := declared.Spec.ParseYAML(cmp.Or(yamlout.Document(c.withSamples(config, mended)), "{}"), nil)
		if err != nil {
			return // a required field is a variable, or is refused already
		}
		reader := plugin.NewLintConfig(parsed)
		warnings := declared.Lint(reader)
		if reader.Err() == nil {
			for _, warning := range warnings {
				c.report.check("%s: %s.", config.Key, strings.TrimSuffix(warning, "."))
			}
			return
		}
		path, fault, _ := strings.Cut(reader.Err().Error(), ": ")
		culprit, _ := find(config, strings.Split(path, ".")...)
		if path == "registry" { // its faults are named within the text
			culprit, _ = find(culprit, "url")
		}
		switch {
		case culprit.IsVariable() || slices.ContainsFunc(culprit.Children, node.IsVariable):
			return
		case culprit.Origin == "":
			c.report.refuse(config.Origin, path+": "+fault)
			return
		case mended[culprit.Origin]:
			return
		}
		c.report.refuse(culprit.Origin, fault)
		mended[culprit.Origin] = true
	}
}

func find(n node, path ...string) (node, bool) {
	for _, key := range path {
		i := slices.IndexFunc(n.Children, func(child node) bool { return child.Key == key })
		if i < 0 {
			return node{}, false
		}
		n = n.Children[i]
	}
	return n, true
}

// samples stand in for values that are unknown, where a component needs one.
var samples = map[string]string{
	"endpoint": "https://sample.invalid", "url": "https://sample.invalid", "token_url": "https://sample.invalid",
	"authorization": "AppKey sample", "format": "yyyy", "regex": "()()()()()()()()()",
	"topic_regex": "()()()()()()()()()", "topic_replacement": "sample", "key_field_replacement": "sample",
	"filter_condition": "$[?(@.sample)]", "filter_type": "include",
	"table": "sample", "key": "sample", "channel": "sample", "host": "sample", "username": "sample", "password": "sample",
	"token": "sample", "salt": "sample", "static_field": "sample", "static_value": "sample", "topic": "sample",
	"consumer_group": "sample", "dead_letter_topic": "sample.dead", "topics": "sample", "seed_brokers": "sample",
}

// withSamples returns a copy in which variables and faulty values are samples,
// or else left out. TLS is left out too, since its files may not exist yet.
func (c *conversion) withSamples(n node, faulty map[string]bool) node {
	children := n.Children
	n.Children = nil
	for _, child := range children {
		unknown := child.IsVariable() || faulty[child.Origin] || !child.Present() && c.report.hasRefused(child.Origin) ||
			slices.ContainsFunc(child.Children, func(item node) bool { return item.Key == "" && item.IsVariable() })
		sample := onlyIf(samples[child.Key] != "", yamlout.String(samples[child.Key]))
		switch {
		case child.Key == "tls", child.Key == "trust_store", child.Key == "key_store":
			continue
		case !unknown:
			sample = c.withSamples(child, faulty)
		case child.Key == "topics", child.Key == "seed_brokers":
			sample = yamlout.List(sample)
		case child.Key == "port":
			sample = yamlout.Int(1)
		}
		n.Children = append(n.Children, field(child.Key, sample))
	}
	return n
}
