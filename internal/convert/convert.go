// Package convert is "nekton convert", which turns the settings of a Kafka
// Connect sink or of kafka-transform into a pipeline.
//
// Each key ends in one of three ways: it is read and translated, it is ignored
// with a reason, or it is refused. A key that no code asks for is left over, and
// is reported at the end.
package convert

import (
	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/convert/yamlout"
)

type node = yamlout.Node

// Request is a configuration to convert, and what the command line says about it.
type Request struct {
	Config, Worker configfile.File
	Brokers, Name  string
	TransformsOnly bool
	// Resolved says that the config providers have had their turn, so that no value is
	// a reference. Secrets are then written into the pipeline.
	Resolved bool
	// Fleet is set if the pipeline will share its environment with others, and Label then tells it from them.
	Fleet *Fleet
	Label string
}

// WorkerSuffix tells a report's reader that a key is in the worker's file.
const WorkerSuffix = " (worker)"

// conversion is the state of one run.
type conversion struct {
	request   Request
	config    *keyUsage
	worker    *keyUsage
	report    *Report
	variables *variables
	// ownKeys are patterns for the keys that belong to the replaced tool.
	ownKeys []string
	// readsDebeziumTypes is set for a sink that knows more logical types than Connect does.
	readsDebeziumTypes bool
}

// plan is a pipeline. Each of its parts is a component, or absent.
type plan struct {
	source        string // what it was converted from
	input, output node
	processors    []node
}

func newConversion(req Request) *conversion {
	findings := new(Report)
	if !req.Resolved {
		req.Config.Entries = referToHidden(req.Config.Entries)
	}
	return &conversion{
		request: req, report: findings, variables: newVariables(findings, req),
		config: newKeyUsage(req.Config, "", findings), worker: newKeyUsage(req.Worker, WorkerSuffix, findings),
	}
}

func (c *conversion) plan() plan {
	if c.request.Config.KafkaTransform {
		return c.kafkaTransform()
	}
	return c.sinkConnector()
}

// Convert returns a pipeline, unless the report has refusals.
func Convert(req Request) (string, *Report) {
	c := newConversion(req)
	p := c.plan()
	c.verify(p)
	c.accountForKeys()
	if c.report.Refused() {
		return "", c.report
	}
	c.report.source = p.source

	heading := "Converted by nekton convert from " + p.source + ".\nStop that before you start this pipeline: they share a consumer group."
	if state := req.Config.State; state != "" {
		heading += "\nThat connector is " + state + ". This pipeline runs as soon as it is started."
		if req.Fleet == nil { // whose report has a section for that
			c.report.check("The connector is %s, and the pipeline runs as soon as it is started.", state)
		}
	}
	if req.TransformsOnly {
		heading += "\nAdd an output. One of Benthos's own goes inside reject_errored."
	}
	return yamlout.Document(yamlout.Map(
		field("input", p.input),
		field("pipeline", yamlout.Map(field("processors", yamlout.List(p.processors...)))),
		field("output", p.output),
	).Because(heading + c.report.reminder())), c.report
}

func field(key string, value node) node {
	value.Key = key
	return value
}

func section(key string, fields ...node) node { return field(key, yamlout.Map(fields...)) }

// component builds an input, a processor or an output. An error in it that belongs to no
// single field is reported under the key origin.
func component(name, origin string, fields ...node) node {
	config := field(name, yamlout.Object(fields...))
	config.Origin = origin
	return yamlout.Map(config)
}

// onlyIf returns an absent node unless wanted.
func onlyIf(wanted bool, n node) node {
	if !wanted {
		return node{}
	}
	return n
}

// enabled is a field that is true, or absent.
func enabled(key string, on bool) node { return field(key, onlyIf(on, yamlout.Bool(true))) }

func compat(reason string) node { return enabled("compat", true).Because(reason) }
