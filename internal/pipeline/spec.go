package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/pipeline/private"
	"github.com/nekton/nekton/internal/plugin"
)

// field is Benthos's description of a place in a config. The zero value stands for
// free-form YAML.
type field struct {
	Name, Type, Kind       string
	Secret                 bool `json:"is_secret"`
	Interpolated, Bloblang bool
	Children               []field
}

var componentTypes = []string{"input", "buffer", "processor", "output", "cache", "rate_limit", "metrics", "tracer", "scanner"}

// benthosFields returns Benthos's own description of a whole config.
var benthosFields = sync.OnceValue(func() reflect.Value {
	return private.Field(service.GlobalEnvironment().FullConfigSchema("", ""), "fields")
})

var rootField = sync.OnceValues(func() (root field, err error) {
	text, err := json.Marshal(benthosFields().Interface())
	if err == nil {
		err = json.Unmarshal(text, &root.Children)
	}
	root.Type = "object"
	return root, err
})

// specOf describes what stands under a component's name.
func specOf(componentType, name string) (spec field, exists bool) {
	if known, isOurs := ourSpecs()[[2]string{componentType, name}]; isOurs {
		return known()
	}
	return readSpec(componentType, name)
}

// ourSpecs are large, and a worker needs them for every connector. Others are not
// kept, since a template may add or replace one.
var ourSpecs = sync.OnceValue(func() map[[2]string]func() (field, bool) {
	specs := map[[2]string]func() (field, bool){}
	for _, c := range plugin.Components() {
		specs[[2]string{c.Type, c.Name}] = sync.OnceValues(func() (field, bool) { return readSpec(c.Type, c.Name) })
	}
	return specs
})

func readSpec(componentType, name string) (spec field, exists bool) {
	found := private.Field(service.GlobalEnvironment(), "internal").MethodByName("GetDocs")
	results := found.Call([]reflect.Value{reflect.ValueOf(name), reflect.ValueOf(componentType).Convert(found.Type().In(1))})
	if !results[1].Bool() {
		return spec, false
	}
	text, err := json.Marshal(results[0].FieldByName("Config").Interface())
	return spec, err == nil && json.Unmarshal(text, &spec) == nil
}

// applyOverride carries out one --set path=value with Benthos's own code, which
// knows where a value stands for a list of one.
func applyOverride(root *yaml.Node, override string) error {
	path, text, hasValue := strings.Cut(override, "=")
	if !hasValue {
		return errors.New("--set: expected path=value; a comma starts another --set")
	}
	var value yaml.Node
	if path == "" || text == "" || yaml.Unmarshal([]byte(text), &value) != nil {
		return fmt.Errorf("--set %s: expected a path, \"=\" and a YAML value", path)
	}
	if err := new(document).findMisreadings(&value); err != nil {
		return fmt.Errorf("--set %s: %w", path, err)
	}
	keys := strings.Split(path, ".")
	for {
		err := setPath(root, &value, keys)
		if err == nil {
			return nil
		}
		place, cause, _ := strings.Cut(err.Error(), ": ")
		last := strings.Count(place, ".")
		switch {
		case cause == "field not recognised": // worded as the linter does
			return fmt.Errorf("--set %s: field %s not recognised", path, place[strings.LastIndexByte(place, '.')+1:])
		case cause != "target index greater than array length" || strings.Contains(path, "~"):
			return fmt.Errorf("--set %w", err)
		}
		// "check" and "offsets" have always added an item for such an index. "run" refuses it by itself.
		for i := range last {
			if keys[i] == "-" { // the failed attempt has added that item
				keys[i] = "-1"
			}
		}
		keys[last] = "-"
	}
}

func setPath(root, value *yaml.Node, keys []string) error {
	args := []reflect.Value{private.Field(service.GlobalEnvironment(), "internal"), reflect.ValueOf(root), reflect.ValueOf(value)}
	for _, key := range keys {
		args = append(args, reflect.ValueOf(strings.NewReplacer("~1", ".", "~0", "~").Replace(key)))
	}
	err, _ := benthosFields().MethodByName("SetYAMLPath").Call(args)[0].Interface().(error)
	return err
}
