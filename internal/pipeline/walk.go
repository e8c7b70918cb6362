package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// value is a scalar with what is known of its place.
type value struct {
	node *yaml.Node
	place
}

// place is where a node stands in a file.
type place struct {
	field
	path   string
	owner  *Component // the innermost around it, if any
	parent string     // the name of the field around it
	depth  int        // of templates inside templates
}

func (p place) into(key string, f field) place {
	f.Secret = f.Secret || p.Secret
	p.parent, p.field, p.path = p.Name, f, strings.TrimPrefix(p.path+"."+key, ".")
	return p
}

// walker reads a document by Benthos's description of its fields, and fills in a
// File. Benthos's own walker yields no fields, and misses what stands under "plugin".
type walker struct {
	loader *Loader
	file   *File
	merges []*yaml.Node // the mappings whose merge key Benthos ignores
}

func (w *walker) walk(node *yaml.Node, at place) error {
	switch {
	case at.Kind == "array", at.Kind == "2darray", at.Kind == "map":
		return w.collection(node, at)
	case slices.Contains(componentTypes, at.Type):
		return w.component(node, at)
	case at.Type == "object" && node.Kind == yaml.MappingNode:
		return w.object(node, at)
	}
	if err := checkType(node, at); err != nil {
		return err
	}
	if node.Kind != yaml.ScalarNode {
		at.Type = ""
		return w.collection(node, at)
	}
	v := value{node, at}
	if at.Secret && at.owner != nil && at.depth == 0 && isNumberOrBool(node) {
		w.file.noteUnquotedSecret(v)
	}
	if at.Type == "string" && node.ShortTag() != "!!null" && node.Tag != "!!binary" {
		node.Tag = "!!str" // or 0123 would be written again as a number
	}
	w.file.values = append(w.file.values, v)
	return nil
}

func (w *walker) collection(node *yaml.Node, at place) error {
	item := at.field
	if item.Kind = ""; at.Kind == "2darray" {
		item.Kind = "array"
	}
	if node.Kind == yaml.ScalarNode { // Benthos reports it, unless it is null
		at.Kind, at.Type = "", ""
		return w.walk(node, at)
	}
	for i := 0; node.Kind == yaml.SequenceNode && i < len(node.Content); i++ {
		if err := w.walk(node.Content[i], at.into(strconv.Itoa(i), item)); err != nil {
			return err
		}
	}
	for key, child := range entries(node) {
		if at.Kind == "map" && w.ignoresMerge(node, key) {
			continue
		}
		item.Name = key.Value
		if err := w.walk(child, at.into(key.Value, item)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) object(node *yaml.Node, at place) error {
	for key, child := range entries(node) {
		f := field{Name: key.Value}
		switch i := slices.IndexFunc(at.Children, func(f field) bool { return f.Name == key.Value }); {
		case w.ignoresMerge(node, key), at.path == "" && key.Value == "tests":
			continue
		case i >= 0:
			f = at.Children[i]
		case at.depth == 0 && w.file.fromVariable(key.Value):
			return errorAt(key.Line, "YAML takes part of a variable's value for the name of a field; put quotes around the variable")
		}
		if err := w.walk(child, at.into(key.Value, f)); err != nil {
			return err
		}
	}
	return nil
}

// checkType finds what Benthos would report only at run time, and with the value.
func checkType(node *yaml.Node, at place) error {
	var err error
	want := ""
	switch at.Type {
	case "string":
		want, err = "text", node.Decode(new(string))
	case "int":
		want, err = "a whole number", node.Decode(new(int))
	case "float":
		want, err = "a number", node.Decode(new(float64))
	case "bool":
		want, err = "true or false", node.Decode(new(bool))
	}
	if err != nil && unsetVariable(node.Value) == "" {
		return errorAt(node.Line, "%s must be %s", at.path, want)
	}
	return nil
}

func (w *walker) component(node *yaml.Node, at place) error {
	name, spec, err := w.identify(node, at.Type)
	if err != nil {
		return errorAt(node.Line, "%s: %v", at.path, err)
	}
	c := &Component{Type: at.Type, Name: name, Path: at.path, File: w.file, Line: lineOfKey(node, name), node: node}
	if at.owner == nil {
		w.file.Components = append(w.file.Components, c)
	} else {
		at.owner.Children = append(at.owner.Children, c)
	}
	configKey := name
	if config := Lookup(node, name); (config == nil || config.Tag == "!!null" && config.Value == "null") && Lookup(node, "plugin") != nil {
		configKey = "plugin"
	}
	c.Config, c.template = Lookup(node, configKey), w.loader.templates[at.Type+" "+name]
	at.owner = c
	for key, child := range entries(node) {
		f := field{Name: key.Value}
		switch {
		case w.ignoresMerge(node, key):
			continue
		case key.Value == configKey:
			f = spec
		case key.Value == "label":
			c.Label = cmp.Or(w.file.aliases[child], child.Value) // Benthos takes an alias's name
		case key.Value == "processors" && (c.Type == "input" || c.Type == "output"):
			w.dropAliasedProcessors(c, child)
			f.Type, f.Kind = "processor", "array"
		}
		if err := w.walk(child, at.into(key.Value, f)); err != nil {
			return err
		}
	}
	if c.template != nil {
		w.expand(c, at)
	}
	return nil
}

// identify finds which component a mapping names.
func (w *walker) identify(node *yaml.Node, componentType string) (name string, spec field, err error) {
	var keys, names []string
	for key, child := range entries(node) {
		if key.Value == "type" {
			keys = []string{child.Value}
			break
		}
		if key.Value != "label" && key.Value != "meta" && key.Value != "plugin" &&
			(key.Value != "processors" || componentType == "processor") {
			keys = append(keys, key.Value)
		}
	}
	for i, key := range keys {
		if found, exists := specOf(componentType, key); exists {
			name, spec, names = key, found, append(names, key)
		}
		keys[i] = w.file.quote(key)
	}
	switch {
	case len(names) == 1:
		return name, spec, nil
	case len(names) > 1:
		return "", spec, fmt.Errorf("it names more than one %s: %s", componentType, strings.Join(names, ", "))
	case slices.Contains(keys, "<<"):
		return "", spec, fmt.Errorf("it names no %s, since Benthos ignores the merge key << here", componentType)
	}
	return "", spec, fmt.Errorf("unable to infer the %s from %v; \"nekton list\" has the names", componentType, keys)
}
