package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// readTree finds the one connector, or the one with this name, in JSON or YAML.
func readTree(text, name string, parse func(string) ([]node, error)) (File, error) {
	documents, err := parse(text)
	if err != nil {
		return File{}, err
	}
	found := connectors(node{shape: list, children: documents})
	if len(found) == 0 {
		return File{}, errors.New("the file holds no connector: expected an object with connector.class or config, or a KafkaConnector resource")
	}
	if len(found) == 1 {
		return found[0], nil
	}
	var names []string
	for _, file := range found {
		if names = append(names, file.name()); name != "" && file.name() == name {
			return file, nil
		}
	}
	return File{}, fmt.Errorf("the file holds %d connectors; choose one with --name: %q", len(found), names)
}

func (f File) name() (name string) {
	for _, entry := range f.Entries {
		if entry.Key == "name" {
			name = entry.Value
		}
	}
	return name
}

func connectors(n node) (found []File) {
	kind, isResource := n.at("kind").text, n.at("apiVersion").shape != null || n.at("spec").shape != null
	switch {
	case strings.EqualFold(kind, "KafkaConnector"):
		return []File{fromResource(n)}
	case n.at("items").shape == list:
		return connectors(n.at("items"))
	case isResource:
		return nil
	case n.at("config").shape == object:
		return []File{fromRequest(n)}
	case n.at("info", "config").shape == object: // GET /connectors?expand=info
		return []File{fromRequest(n.at("info"))}
	case slices.ContainsFunc(n.children, func(child node) bool { return child.shape == scalar && strings.Contains(child.key, ".") }):
		return []File{{Entries: flatten(nil, "", n)}}
	}
	for _, child := range n.children {
		found = append(found, connectors(child)...)
	}
	return found
}

// fromRequest reads the body of POST /connectors, or the answer to a GET.
func fromRequest(n node) File {
	file := File{Entries: flatten(nil, "", n.at("config")), Wrapper: keysOtherThan(n, "", "name", "config")}
	file.Entries = flatten(file.Entries, "name", n.at("name"))
	return file
}

// fromResource reads Strimzi's KafkaConnector, whose own fields override its config.
func fromResource(n node) File {
	spec := n.at("spec")
	file := File{Entries: flatten(nil, "", spec.at("config")), Wrapper: keysOtherThan(spec, "spec.", "class", "tasksMax", "config")}
	file.Entries = flatten(file.Entries, "name", n.at("metadata", "name"))
	file.Entries = flatten(file.Entries, "connector.class", spec.at("class"))
	file.Entries = flatten(file.Entries, "tasks.max", spec.at("tasksMax"))
	return file
}

func keysOtherThan(n node, prefix string, read ...string) (keys []string) {
	for _, child := range n.children {
		if !slices.Contains(read, child.key) {
			keys = append(keys, prefix+child.key)
		}
	}
	return keys
}

// flatten joins nested keys with dots and a list's items with commas. Null is unset.
func flatten(entries []Entry, key string, n node) []Entry {
	const longestKey = 500 // a longer one is unknown anyway, and is repeated in all below it
	key = key[:min(len(key), longestKey)]
	switch {
	case n.shape == scalar:
		return append(entries, Entry{key, n.text, n.line})
	case n.shape == list && !slices.ContainsFunc(n.children, func(item node) bool { return item.shape != scalar }):
		var items []string
		for _, item := range n.children {
			items = append(items, item.text)
		}
		return append(entries, Entry{key, strings.Join(items, ","), n.line})
	}
	for i, child := range n.children {
		name := strings.TrimSpace(child.key)
		if n.shape == list {
			name = fmt.Sprint(i)
		}
		entries = flatten(entries, strings.TrimPrefix(key+"."+name, "."), child)
	}
	return entries
}
