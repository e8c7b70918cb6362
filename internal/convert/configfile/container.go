package configfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	transformKey = regexp.MustCompile(`^` + transformKeys + `$`)
	// Other programs have variables such as CONNECT_TIMEOUT and BOOTSTRAP_SERVERS too.
	workerOnlyVariable = regexp.MustCompile(`^(?:CONNECT_(?:BOOTSTRAP_SERVERS|GROUP_ID|CONSUMER_\w+|(?:KEY|VALUE)_CONVERTER\w*)|CONFIG_STORAGE_TOPIC)$`)
	// Debezium's image takes these without CONNECT_.
	unprefixedVariables = []string{"BOOTSTRAP_SERVERS", "KEY_CONVERTER", "VALUE_CONVERTER"}
	variableToKey       = strings.NewReplacer("___", "-", "__", "_", "_", ".")
)

// container returns the settings in a container's variables, or none if it runs
// another program. A reason why the variables are incomplete is passed on.
func (o Options) container(name string, variables []Entry, incomplete error) []candidate {
	file := File{Entries: variables, KafkaTransform: !o.Worker}
	if o.Worker && !file.has(workerOnlyVariable) || !o.Worker && !file.has(transformKey) {
		return nil
	}
	if o.Worker {
		file.Entries = workerSettings(variables)
	}
	return []candidate{{File: file, name: name, err: incomplete}}
}

func workerSettings(variables []Entry) (settings []Entry) {
	for _, e := range variables {
		overridden := func(other Entry) bool { return other.Key == "CONNECT_"+e.Key }
		name, prefixed := strings.CutPrefix(e.Key, "CONNECT_")
		if prefixed || slices.Contains(unprefixedVariables, name) && !slices.ContainsFunc(variables, overridden) {
			e.Key = variableToKey.Replace(strings.ToLower(name))
		}
		settings = append(settings, e)
	}
	return settings
}

// containers finds the Compose services and Kubernetes containers at or below n.
func (o Options) containers(n node) (found []candidate) {
	if services := n.at("services"); services.shape == object { // its siblings are only parts for services to share
		n = services
	}
	for _, form := range containerForms {
		if environment := n.at(form.key); len(environment.children) > 0 {
			return o.fromContainer(n, environment, form.substitute)
		}
	}
	for _, child := range n.children {
		found = append(found, o.containers(child)...)
	}
	return found
}

var containerForms = []struct {
	key        string
	substitute *regexp.Regexp
}{
	{"environment", composeVariable},
	{"env", kubernetesVariable},
}

func (o Options) fromContainer(n, environment node, substitute *regexp.Regexp) []candidate {
	name := n.key
	if name == "" {
		name = n.at("name").text
	}
	variables, err := variablesIn(environment, substitute)
	for _, key := range []string{"env_file", "extends", "envFrom"} {
		if more := n.at(key); more.shape != null {
			err = fmt.Errorf("line %d: %s holds more settings; put them all in one file", more.keyLine, key)
		}
	}
	return o.container(name, variables, err)
}

// variablesIn reads a map, a list of NAME=value, or a list of names with values.
func variablesIn(environment node, substitute *regexp.Regexp) (variables []Entry, err error) {
	for _, item := range environment.children {
		name, value := item.key, item
		switch {
		case environment.shape == object:
		case item.shape == scalar:
			var hasValue bool
			if name, value.text, hasValue = strings.Cut(item.text, "="); !hasValue {
				value.shape = null
			}
		case item.at("valueFrom").shape != null:
			name = item.at("name").text
			variables = append(variables, Entry{Key: name, Value: reference(name), Line: item.line, Substituted: true})
			continue
		default:
			if name, value = item.at("name").text, item.at("value"); value.shape == null {
				value.shape = scalar
			}
		}
		switch {
		case name == "":
			err = fmt.Errorf("line %d: expected NAME=value, or a name and a value", item.line)
		case value.shape == null:
			variables = append(variables, unknown(name, item.line))
		case value.shape == scalar:
			variables = append(variables, Entry{Key: name, Value: value.text, Line: item.line}.substituted(substitute))
		default:
			err = fmt.Errorf("line %d: a variable's value must be text; put it in single quotes", item.line)
		}
	}
	return variables, err
}

// Each of these matches a variable, whose name is in a group, or an escaped dollar sign.
var (
	composeVariable    = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::?[-?+](?:[^{}]|\{[^{}]*\})*)?\})`)
	kubernetesVariable = regexp.MustCompile(`\$(?:\$|\(([A-Za-z_][\w.-]*)\))`)
	// Docker leaves an environment file's dollar signs alone, while shells and Compose
	// do not. So only what can hardly be meant as text is taken for a variable.
	likelyVariable = regexp.MustCompile(`^\$([A-Z_][A-Z\d_]*)$|\$\{([A-Z_][A-Z\d_]*)\}`)
)

func (e Entry) substituted(variable *regexp.Regexp) Entry {
	if variable == likelyVariable && (e.Key == "rules.local" || strings.HasPrefix(e.Key, "JsonTemplate.")) {
		return e // a template's placeholders may look like variables
	}
	e.Value = variable.ReplaceAllStringFunc(e.Value, func(match string) string {
		if match == "$$" {
			return "$"
		}
		e.Substituted = true
		return reference(strings.Join(variable.FindStringSubmatch(match)[1:], ""))
	})
	return e
}

func reference(variable string) string { return "${env:" + variable + "}" }

func unknown(name string, line int) Entry {
	return Entry{Key: name, Value: reference("UNKNOWN"), Line: line, Unknown: true}
}
