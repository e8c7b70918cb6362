package configfile

import (
	"fmt"
	"strings"
)

// fromResource finds the settings in a Kubernetes resource.
func (o Options) fromResource(n node) []candidate {
	switch kind := strings.ToLower(n.at("kind").text); {
	case kind == "kafkaconnector" && !o.Worker:
		return named(fromConnectorResource(n, "config", "tasksMax"))
	case kind == "connector" && !o.Worker && strings.HasPrefix(n.at("apiVersion").text, "platform.confluent.io/"):
		return named(fromConnectorResource(n, "configs", "taskMax"))
	case kind == "kafkaconnect" && o.Worker:
		return []candidate{fromKafkaConnect(n)}
	}
	found := o.containers(n.at("spec"))
	if name := n.at("metadata", "name").text; len(found) == 1 && name != "" {
		found[0].name = name
	}
	return found
}

// fromConnectorResource reads Strimzi's KafkaConnector or Confluent's Connector, whose
// own fields override its settings.
func fromConnectorResource(n node, settingsKey, tasksKey string) File {
	spec, name := n.at("spec"), n.at("metadata", "name")
	if spec.at("name").text != "" {
		name = spec.at("name")
	}
	file := File{Entries: flatten(nil, "", spec.at(settingsKey)), Wrapper: keysOtherThan(spec, "spec.", "name", "class", tasksKey, settingsKey)}
	file.Entries = flatten(file.Entries, "name", name)
	file.Entries = flatten(file.Entries, "connector.class", spec.at("class"))
	file.Entries = flatten(file.Entries, "tasks.max", spec.at(tasksKey))
	if file.State = heldState(spec.at("state")); spec.at("state").text == "" && spec.at("pause").text == "true" {
		file.State = "paused"
	}
	return file
}

// fromKafkaConnect reads Strimzi's worker.
func fromKafkaConnect(n node) candidate {
	spec := n.at("spec")
	worker := candidate{name: n.at("metadata", "name").text}
	worker.Entries = flatten(flatten(nil, "", spec.at("config")), "bootstrap.servers", spec.at("bootstrapServers"))
	for _, key := range []string{"key.converter", "value.converter"} {
		if worker.value(key) == "" { // Strimzi's default
			worker.Entries = append(worker.Entries, Entry{Key: key, Value: "org.apache.kafka.connect.json.JsonConverter", Line: spec.line})
		}
	}
	for _, key := range []string{"tls", "authentication"} {
		if security := spec.at(key); security.shape != null {
			worker.err = fmt.Errorf("line %d: a KafkaConnect's spec.%s is not read; give the worker's settings as a .properties file", security.keyLine, key)
		}
	}
	return worker
}
