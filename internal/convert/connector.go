package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
	"github.com/nekton/nekton/internal/java/regex"
)

const (
	classKey  = "connector.class"
	emsClass  = "com.celonis.kafka.connect.ems.sink.EmsSinkConnector"
	ablyClass = "com.ably.kafka.connect.ChannelSinkConnector"
)

// sink is what a connector's own keys become.
type sink struct {
	processors []node
	output     node
	// batching holds fields of the input.
	batching []node
	// skipsInvalid is set if the connector passes over bad records by itself.
	skipsInvalid setting
	// reportsDeadLetters is set if the output writes dead letters by itself.
	reportsDeadLetters bool
}

// sinkConnector converts the keys that Connect itself reads (consumer, converters,
// transforms, errors), and then the connector's own.
func (c *conversion) sinkConnector() plan {
	config := c.in(c.config, "")
	class := config.get(classKey).required().literal()
	isEMS, isAbly := namesClass(class.value, emsClass, "Connector"), namesClass(class.value, ablyClass, "Connector")
	shapesForEMS := isEMS && c.request.TransformsOnly // --transforms-only must keep EMS's masking
	isJDBC := isJDBCSink(class.value) && !c.request.TransformsOnly
	if c.request.TransformsOnly {
		isEMS, isAbly = false, false
	} else if !isEMS && !isAbly && !isJDBC {
		if near := nearest(class.value, sinkClasses); near != "" {
			class.refuse("unknown connector %.100q; did you mean %s?", class.value, near)
		}
		class.refuse("nekton has no output for %.100q. It replaces the Celonis EMS, Ably and JDBC sink connectors; for any other sink, use --transforms-only", class.value)
		c.request.TransformsOnly = true // to name the other refusals without the connector's own keys
	}

	var jdbc jdbcSink
	if isJDBC {
		jdbc = c.jdbcSink(class)
	}
	c.readsDebeziumTypes = jdbc.debezium
	chain := c.readTransforms()
	records := &recordShape{value: c.converter("value")}
	if isEMS && !slices.ContainsFunc(chain, transform.readsKey) {
		c.ignoreConverter("key", "nothing reads the key")
	} else {
		records.key = c.converter("key")
	}
	c.headerConverter(!isEMS)
	processors := []node{records.key.decoder, records.value.decoder}
	for _, t := range chain {
		processors = append(processors, t.step(records))
	}

	policy := c.errorPolicy()
	var s sink
	switch {
	case isEMS:
		s = c.ems(records.value)
	case isAbly:
		s = c.ably(records, policy)
	case isJDBC:
		s = jdbc.convert(chain, records)
	case shapesForEMS:
		s.processors = c.emsShaping(c.in(c.config, "connect.ems."), records.value)
	}
	name := c.connectorName()
	input := slices.Concat(c.subscription(), c.connectConsumer(name), policy.fields(s), s.batching)
	c.frameworkKeys()
	return plan{
		source:     named("the connector", name),
		input:      component("kafka", "topics", inputOrder(input)...),
		processors: append(processors, s.processors...),
		output:     s.output,
	}
}

func named(what string, name setting) string {
	if !name.present() || name.hasReference() {
		return what
	}
	return fmt.Sprintf("%s %.200s", what, strings.Join(strings.Fields(name.value), " "))
}

// namesClass reports whether name is a class or one of Connect's aliases for
// it: its simple name, with or without the suffix.
func namesClass(name, class, suffix string) bool {
	simple := simpleName(class)
	return strings.EqualFold(name, class) || strings.EqualFold(name, simple) || strings.EqualFold(name, strings.TrimSuffix(simple, suffix))
}

func (c *conversion) connectorName() setting {
	name := c.in(c.config, "").get("name")
	if flag := c.request.Name; flag != "" && name.present() && flag != name.value {
		name.refuse("differs from --name, and the name decides the consumer group")
	}
	return name.with(cmp.Or(name.value, c.request.Name))
}

func (c *conversion) subscription() []node {
	config := c.in(c.config, "")
	topics, pattern := config.get("topics"), config.get("topics.regex")
	switch {
	case topics.present() && pattern.present():
		pattern.refuse("cannot be set together with topics")
	case pattern.hasReference():
		c.report.check("%s comes from a variable, so it is not translated. Write it in Go's syntax.", pattern.key)
		return []node{field("topics", yamlout.List(pattern.text())), enabled("regexp_topics", true)}
	case pattern.present():
		translated, err := regex.Compile(pattern.value)
		if err != nil {
			pattern.refuse("%v", err)
			return []node{field("topics", pattern.own(node{}))}
		}
		return []node{
			field("topics", pattern.own(yamlout.List(yamlout.String(translated.Anchored())))).Because("In Java: " + pattern.value),
			enabled("regexp_topics", true),
		}
	case len(topics.names()) == 0:
		topics.refuse("is required, or else topics.regex; only sink connectors convert")
	}
	return []node{field("topics", topics.list())}
}

// frameworkKeys accounts for what Connect reads about running a connector.
func (c *conversion) frameworkKeys() {
	config := c.in(c.config, "")
	config.ignore("one process reads all partitions in parallel; start more to scale", "tasks.max", "tasks.max.enforce")
	config.ignore("nekton loads no plugins", "task.class", "connector.plugin.version", "*.plugin.version")
	config.ignore("restart nekton when a variable changes", "config.action.reload", "config.providers", "config.providers.*")
	config.ignore(workerOnly, "group.id", "bootstrap.servers", "plugin.path", "offset.flush.interval.ms",
		"offset.flush.timeout.ms", "offset.storage.*", "config.storage.*", "status.storage.*", "rest.*", "internal.*")
	config.ignore("only source connectors read it", "topic.creation.*", "offsets.storage.topic")
	config.refuse("nekton has no encryption of records or fields", "csfle.enabled")
	config.requireDefault("exactly.once.support", "nekton delivers at least once, and has no exactly-once mode", "requested")
}
