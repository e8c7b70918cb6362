package convert

import (
	"maps"
	"slices"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/convert/yamlout"
)

// WorkerConnection returns, as a file with only a kafka input, how a worker itself connects
// to Kafka. Its references must be resolved.
func WorkerConnection(worker configfile.File) (string, *Report) {
	c := newConversion(Request{Worker: worker, Resolved: true})
	own := c.in(c.worker, "")
	fields := append([]node{field("seed_brokers", own.get(brokersKey).required().list())}, c.connection(own)...)
	for _, e := range c.worker.entries {
		if e.read && e.noEffect == "" {
			c.report.translated = append(c.report.translated, e.label)
		}
	}
	return yamlout.Document(yamlout.Map(section("input", field("kafka", yamlout.Map(fields...))))), c.report
}

// Plugin is a Java class that nekton stands in for.
type Plugin struct {
	Class string
	Type  string // as Connect has it, such as "sink"
}

var sinkClasses = []string{emsClass, ablyClass, confluentJDBCClass, debeziumJDBCClass}

// Plugins lists the connectors and the transforms.
func Plugins() (plugins []Plugin) {
	for _, class := range slices.Sorted(slices.Values(sinkClasses)) {
		plugins = append(plugins, Plugin{class, "sink"})
	}
	for _, t := range transformClasses {
		variants := []string{""}
		if t.parted {
			variants = []string{"$Key", "$Value"}
		}
		for _, variant := range variants {
			plugins = append(plugins, Plugin{t.class + variant, "transformation"})
		}
	}
	return plugins
}

// FindPlugin takes a class's name or one of Connect's aliases for it.
func FindPlugin(name string) (_ Plugin, found bool) {
	for _, p := range Plugins() {
		if namesClass(name, p.Class, "Connector") {
			return p, true
		}
	}
	return Plugin{}, false
}

// Key is a setting that a plugin takes.
type Key struct {
	Name     string
	Required bool
}

// Keys lists the plugin's settings. A connector's are those that converting an empty
// config asks for.
func (p Plugin) Keys() (keys []Key) {
	if t, _, isTransform := findTransform(p.Class); isTransform {
		for _, option := range t.options {
			keys = append(keys, Key{option.keys[0], option.required})
		}
		return keys
	}
	c := newConversion(Request{Config: configfile.File{Entries: []configfile.Entry{{Key: classKey, Value: p.Class}}}})
	c.plan()
	for _, name := range slices.Sorted(maps.Keys(c.config.known)) {
		keys = append(keys, Key{name, name == classKey || name == "name" || slices.Contains(c.report.refusals, finding{name, isRequired})})
	}
	return keys
}
