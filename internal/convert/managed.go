package convert

import "github.com/nekton/nekton/internal/convert/yamlout"

// managedFormat returns the key with which a connector that Confluent Cloud manages
// names a format, in place of a converter.
func (c *conversion) managedFormat(part string) setting {
	if part == "key" {
		return c.in(c.config, "").get("input.key.format")
	}
	return c.in(c.config, "").get("input.data.format", "input.value.format")
}

// managedConverter returns the fields of the decoder for such a format, if it needs one.
func (c *conversion) managedConverter(part string, format setting, options scope) (decode []node, shape partShape) {
	shape.holds = holdsJSON
	switch format.oneOf("AVRO", "JSON_SR", "PROTOBUF", "JSON", "STRING", "BYTES") {
	case "AVRO", "JSON_SR", "PROTOBUF":
		if url := options.get("schema.registry.url"); !url.present() {
			format.refuse("%s needs the schema registry, which a managed connector's config does not name; add %s and its credentials", format.value, url.key)
			return nil, shape
		}
		return c.registryDecoder(part, options), shape
	case "JSON":
		if !options.has("schemas.enable") {
			return []node{field("format", yamlout.String("json"))}, partShape{holds: holdsJSON, schemaless: true}
		}
		return c.jsonDecoder(part, format, options)
	case "STRING":
		shape.holds = holdsString
	case "BYTES":
		shape.holds = holdsBytes
	}
	return nil, shape
}
