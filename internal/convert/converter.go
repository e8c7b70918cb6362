package convert

import (
	"slices"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// What a key or a value holds, by the names that components use.
const (
	holdsJSON   = "json"
	holdsString = "string"
	holdsBytes  = "bytes"
)

// partShape is what is known of the key or the value at some step.
type partShape struct {
	decoder node // absent if it needs none
	holds   string
	// sometimesJSON is set once a transform has made JSON of some records only.
	sometimesJSON bool
	schemaless    bool
	isXML         bool
}

type recordShape struct{ key, value partShape }

var registryConverters = []string{
	"io.confluent.connect.avro.AvroConverter",
	"io.confluent.connect.protobuf.ProtobufConverter",
	"io.confluent.connect.json.JsonSchemaConverter",
}

// converterScope returns a converter's class and options. As in Connect, they
// come all from the connector or all from the worker.
func (c *conversion) converterScope(part string) (class setting, options scope) {
	own, inherited := c.in(c.config, part+".converter"), c.in(c.worker, part+".converter")
	if class = own.get(""); !class.present() && len(c.worker.entries) > 0 && inherited.get("").present() {
		own.ignore("Connect ignores it, since the connector names no "+part+".converter", ".*")
		return inherited.get(""), inherited.under(".")
	}
	inherited.ignore("the connector has its own "+part+".converter", "", ".*")
	own.ignore("nekton loads no plugins", ".plugin.version")
	return class, own.under(".")
}

func (c *conversion) ignoreConverter(part, reason string) {
	c.managedFormat(part).ignore(reason)
	c.in(c.config, part+".converter").or(c.in(c.worker, part+".converter")).ignore(reason, "", ".*")
}

// converter translates key.converter or value.converter.
func (c *conversion) converter(part string) partShape {
	own := c.in(c.config, part+".converter")
	managed := c.managedFormat(part).ignoreIf(own.get("").present(), "overridden by "+part+".converter")
	class, options := managed, own.under(".").or(c.in(c.worker, part+".converter."))
	if !managed.present() {
		class, options = c.converterScope(part)
		class = class.literal()
	}
	is := func(name string) bool { return namesClass(class.value, name, "Converter") }
	shape := partShape{holds: holdsJSON}
	var decode []node
	switch {
	case managed.present():
		decode, shape = c.managedConverter(part, managed, options)
	case class.is(apicurioConverter):
		decode = c.apicurioDecoder(class, options)
	case !class.present() && options.get("schema.registry.url").present():
		c.report.assume("Each %s is in a schema registry's format, since %s is absent and a registry is named.", part, class.key)
		fallthrough
	case slices.ContainsFunc(registryConverters, is):
		decode = c.registryDecoder(part, options)
	case !class.present(), is("org.apache.kafka.connect.json.JsonConverter"):
		decode, shape = c.jsonDecoder(part, class, options)
	case is("org.apache.kafka.connect.storage.StringConverter"):
		shape.holds = holdsString
		for _, key := range []string{"encoding", "converter.encoding"} {
			options.requireDefault(key, "nekton reads text as UTF-8", "UTF-8", "UTF8", "US-ASCII", "ASCII")
		}
	case is("org.apache.kafka.connect.converters.ByteArrayConverter"):
		shape.holds = holdsBytes
	case is("com.celonis.kafka.connect.ems.converter.XmlConverter"):
		decode, shape.schemaless, shape.isXML = []node{field("format", yamlout.String("xml"))}, true, true
	default:
		class.refuse("nekton has no counterpart of %.100q. It reads strings, bytes, JSON, XML, and Confluent's Avro, Protobuf and JSON Schema", class.value)
		options.ignore("the converter is refused", "*")
	}
	options.ignore("this converter does not read it", "schemas.enable", "schemas.cache.size", "converter.type", "decimal.format", "replace.null.with.default",
		"schema.registry.*", "basic.auth.*", "enhanced.avro.schema.support", "connect.meta.data", "auto.register.schemas", "*.subject.name.strategy")
	if decode != nil {
		decode = append(decode, onlyIf(!shape.isXML && !c.readsDebeziumTypes, compat("Gives each record the fields and types that the converter did.")))
		shape.decoder = component("schema_decode", class.key, append([]node{field("part", onlyIf(part == "key", yamlout.String(part)))}, decode...)...)
	}
	return shape
}

// jsonDecoder translates the options of JsonConverter.
func (c *conversion) jsonDecoder(part string, class setting, options scope) ([]node, partShape) {
	schemas := options.get("schemas.enable")
	unknown := !class.present() && !schemas.present() || schemas.hasReference()
	switch {
	case schemas.hasReference():
		c.report.assume("Each %s is JSON, with or without Connect's schema envelope, since %s comes from a variable.", part, schemas.key)
	case unknown:
		c.report.assume("Each %s is JSON, with or without Connect's schema envelope, since the files do not say. The worker's %[1]s.converter decides; pass --worker.", part)
	case !class.present():
		c.report.assume("The worker's %s is JsonConverter, with the %s that is given here. Pass --worker to be sure.", class.key, schemas.key)
	}
	options.refuse("nekton reads a schema only from each record's envelope", "schema.content")
	options.ignore("nekton reads either form of a decimal", "decimal.format")
	if !unknown && schemas.isFalse() {
		return []node{field("format", yamlout.String("json"))}, partShape{holds: holdsJSON, schemaless: true}
	}
	return []node{
		field("format", yamlout.String("connect_json")),
		enabled("allow_plain", unknown),
		nullsTakeDefaults(options.get("replace.null.with.default").toggle(true)),
	}, partShape{holds: holdsJSON}
}

func nullsTakeDefaults(on toggle) node {
	return on.as("replace_null_with_default").Because("As in Connect, a null takes its schema's default.")
}

// headerConverter accepts the converters that leave a header's text as it is.
func (c *conversion) headerConverter(headersMatter bool) {
	class, options := c.converterScope("header")
	if headersMatter {
		class = class.literal()
	}
	keepsText := class.with(simpleName(class.value)).is("", "SimpleHeaderConverter", "Simple", "StringConverter", "String", "ByteArrayConverter", "ByteArray")
	if headersMatter && !keepsText {
		class.refuse("nekton passes headers on as they are, and cannot decode them with %.100q", class.value)
	}
	const reason = "headers pass as they are"
	class.ignore(reason)
	options.ignore(reason, "*")
}
