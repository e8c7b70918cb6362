package configfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type format int

const (
	propertiesFormat format = iota
	jsonFormat
	yamlFormat
	shellFormat
	environmentFormat
)

const transformKeys = `(?:kafka\.(?:application\.id|bootstrap\.servers|topic\.s(?:ource|ink))|rules\.(?:url|local|type))`

var (
	yamlStart = regexp.MustCompile(`(?m)^(?:---\s|\s*(?:- +)?(?:apiVersion|kind): |(?:spec|config|services|[ \t]*environment):[ \t]*(?:#.*)?$)`)
	// The first line that is no comment is a list's item, or a key and a colon.
	yamlLine = regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:- |[^\s=:#!]+[ \t]*:(?:[\s\x{A0}]|$))`)
	// YAML would take this space for a part of the key or the value.
	noBreakSpace  = regexp.MustCompile(`(?m)^[ -]*(?:[\w.-]+ *:)?\x{A0}`)
	envOptionKey  = regexp.MustCompile(`\W-(?:e|-env)\W+(?:` + transformKeys + `|CONNECT_\w+)=`)
	jsonMember    = regexp.MustCompile(`(?m)^[^#!\n]*"connector\.class"\s*:`)
	connectorKey  = regexp.MustCompile(`(?m)^\s*connector\.class\b`)
	dockerCommand = regexp.MustCompile(`(?m)^[ \t]*(?:\$ +)?((?:(?:sudo|exec) +)*(?:/[\w/]+/)?(?:docker|podman|nerdctl) +(?:run|service|container|create)\b)`)
	transformLine = regexp.MustCompile(`(?m)^\s*(?:export\s+)?` + transformKeys + `\s*[=:]`)
	workerLine    = regexp.MustCompile(`(?m)^\s*(?:export\s+)?(?:CONNECT_\w+|BOOTSTRAP_SERVERS)\s*[=:]`)
	brokersLine   = regexp.MustCompile(`(?m)^\s*bootstrap\.servers\b`)
)

func (o Options) formatOf(text string) (format, error) {
	trimmed, extension := strings.TrimSpace(text), strings.ToLower(filepath.Ext(o.Path))
	mayBeYAML, isConnector := yamlLine.MatchString(text), connectorKey.MatchString(text)
	switch {
	case strings.HasPrefix(trimmed, "{"), strings.HasPrefix(trimmed, "["):
		return jsonFormat, nil
	case yamlStart.MatchString(text), mayBeYAML && (extension == ".yaml" || extension == ".yml"):
		return yamlFormat, nil
	case jsonMember.MatchString(text) && !mayBeYAML: // JSON after stray text, whose position the parser will report
		return jsonFormat, nil
	case dockerCommand.MatchString(text) && !isConnector:
		return shellFormat, nil
	}
	lines := propertiesFormat
	if !isConnector && (transformLine.MatchString(text) || workerLine.MatchString(text) && !brokersLine.MatchString(text)) {
		lines = environmentFormat
	}
	if lines == propertiesFormat && !isConnector && !mayBeYAML && envOptionKey.MatchString(text) && !brokersLine.MatchString(text) {
		return 0, errors.New(`-e options are read only from a line that starts with "docker run", with ordinary spaces and no colour codes`)
	}
	if !mayBeYAML || extension == ".properties" {
		return lines, nil
	}
	return yamlOr(lines, text)
}

// yamlOr decides about "key: value" lines, which properties and Compose's
// environment files allow too.
func yamlOr(lines format, text string) (format, error) {
	documents, _ := parseYAML(text) // none, if it is not YAML
	switch {
	case noBreakSpace.MatchString(text):
		return yamlFormat, nil // to be refused
	case len(documents) == 0, documents[0].shape == scalar:
		return lines, nil
	case documents[0].shape == list, slices.ContainsFunc(documents[0].children, isNested):
		return yamlFormat, nil
	case lines == environmentFormat && documents[0].at("rules.local").shape == list: // JSON text without quotes
		return lines, nil
	case lines == environmentFormat:
		return yamlFormat, nil
	}
	asYAML := documents[0].children
	asProperties, _ := readProperties(text) // none, if these are not properties
	if slices.ContainsFunc(asProperties, func(e Entry) bool { return strings.HasPrefix(e.Value, "#{") }) {
		return lines, nil // Ably's placeholder, which would be a comment in YAML
	}
	for i, e := range asProperties {
		if i >= len(asYAML) || e.Key != asYAML[i].key || strings.TrimSpace(e.Value) != asYAML[i].text {
			return 0, fmt.Errorf("line %d: YAML and Java's properties read this differently; give the file a name that ends in .yaml or .properties", e.Line)
		}
	}
	if len(asProperties) == 0 {
		return yamlFormat, nil
	}
	return lines, nil
}

// isNested reports whether a member's value is a collection that starts on a later line.
func isNested(member node) bool { return len(member.children) > 0 && member.line > member.keyLine }
