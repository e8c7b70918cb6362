package configfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// readTree finds the settings in JSON or YAML.
func (o Options) readTree(text string, parse func(string) ([]node, error)) (found []candidate, err error) {
	documents, err := parse(text)
	if err != nil {
		return nil, err
	}
	var kinds []string
	for _, document := range documents {
		if err := checkRepeats(document); err != nil {
			return nil, err
		}
		if kind := document.at("kind").text; resourceKind.MatchString(kind) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
		found = append(found, o.inDocument(document)...)
	}
	if len(found) == 0 && len(kinds) > 0 {
		return nil, fmt.Errorf("nothing is read from its %.200s: %w", strings.Join(kinds, " or "), o.nothingFound())
	}
	return found, nil
}

var resourceKind = regexp.MustCompile(`^[A-Z][A-Za-z]{1,40}$`)

// inDocument also takes a container's variables that were copied out of their file.
func (o Options) inDocument(n node) []candidate {
	variables, err := variablesIn(n, likelyVariable)
	if found := o.container("", variables, err); found != nil && !found[0].has(connectorClass) {
		return found
	}
	return o.inTree(n, true)
}

func (o Options) inTree(n node, isTop bool) (found []candidate) {
	isSetting := func(child node) bool { return child.shape == scalar && strings.Contains(child.key, ".") }
	isExpanded := func(child node) bool { return child.at("info", "config").shape == object }
	switch {
	case slices.ContainsFunc(n.children, isExpanded): // GET /connectors?expand=info, whose keys may be any names
		for _, child := range n.children {
			if isExpanded(child) {
				found = append(found, fromExpansion(child)...)
			}
		}
		return found
	case n.at("items").shape == list:
		return o.inTree(n.at("items"), false)
	case n.at("apiVersion").shape != null, n.at("spec").shape != null:
		return o.fromResource(n)
	case n.at("services").shape == object:
		return o.containers(n)
	case n.at("config").shape == object:
		found = named(fromRequest(n))
	case isExpanded(n):
		found = fromExpansion(n)
	case slices.ContainsFunc(n.children, isSetting), n.at("connector", "class").shape == scalar:
		found = named(File{Entries: flatten(nil, "", n)})
	case n.at("environment").children != nil, n.at("env").children != nil:
		return o.containers(n)
	default:
		for _, child := range n.children {
			found = append(found, o.inTree(child, false)...)
		}
		return found
	}
	if o.Worker && !isTop && found[0].value("bootstrap.servers") == "" {
		return nil // only a part of the worker's settings, as among a Helm chart's values
	}
	return found
}

func named(connector File) []candidate {
	return []candidate{{File: connector, name: connector.value("name")}}
}

func (f File) value(key string) (value string) {
	for _, entry := range f.Entries {
		if entry.Key == key {
			value = entry.Value
		}
	}
	return value
}

// fromRequest reads the body of POST /connectors, or the answer to a GET.
func fromRequest(n node) File {
	file := File{Entries: flatten(nil, "", n.at("config")), Wrapper: keysOtherThan(n, "", "name", "config")}
	file.Entries, file.State = flatten(file.Entries, "name", n.at("name")), heldState(n.at("initial_state"))
	return file
}

func fromExpansion(n node) []candidate {
	file := fromRequest(n.at("info"))
	file.State = heldState(n.at("status", "connector", "state"))
	return named(file)
}

func heldState(state node) string {
	if text := strings.ToLower(state.text); text == "paused" || text == "stopped" {
		return text
	}
	return ""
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
		return append(entries, Entry{Key: key, Value: n.text, Line: n.line})
	case n.shape == list && !slices.ContainsFunc(n.children, func(item node) bool { return item.shape != scalar }):
		var items []string
		for _, item := range n.children {
			items = append(items, item.text)
		}
		return append(entries, Entry{Key: key, Value: strings.Join(items, ","), Line: n.line})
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
