// Package schema registers the processors that decode and encode typed records:
// Avro, Protobuf and JSON Schema from a registry, Kafka Connect's JSON, and XML.
package schema
