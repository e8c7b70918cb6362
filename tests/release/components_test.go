package release

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// component and field are as "nekton list --format json-full" prints them.
type component struct {
	Name, Type string
	Config     field
}

type field struct {
	Name, Type, Kind       string
	Default                json.RawMessage
	Optional               bool `json:"is_optional"`
	Secret                 bool `json:"is_secret"`
	Interpolated, Bloblang bool
	Options                []string
	AnnotatedOptions       [][2]string `json:"annotated_options"`
	Children               []field
}

// walk visits a field and all below it.
func (f field) walk(path string, visit func(path string, f field)) {
	visit(path, f)
	for _, child := range f.Children {
		child.walk(path+"."+child.Name, visit)
	}
}

func (f field) required() bool {
	if f.Optional || f.Default != nil {
		return false
	}
	return len(f.Children) == 0 || f.Kind != "scalar" || slices.ContainsFunc(f.Children, field.required)
}

// describe gives each property a line of its own, so that a field may gain one.
func (f field) describe(path string) (lines facts) {
	lines.addf("%s is %s %s", path, f.Type, f.Kind)
	if f.Default != nil {
		lines.addf("%s defaults to %s", path, f.Default)
	}
	// A default already says that a field may be left out.
	if !f.required() && (f.Default == nil || !recording()) {
		lines.addf("%s may be left out", path)
	}
	for property, holds := range map[string]bool{"secret": f.Secret, "interpolated": f.Interpolated, "Bloblang": f.Bloblang} {
		if holds {
			lines.addf("%s is %s", path, property)
		}
	}
	for _, option := range f.Options {
		lines.addf("%s accepts %s", path, option)
	}
	for _, option := range f.AnnotatedOptions {
		lines.addf("%s accepts %s", path, option[0])
	}
	return lines
}

// isOurs tells nekton's components from Benthos's by their reference pages.
// Only recording needs it.
func (c component) isOurs() bool {
	return slices.ContainsFunc([]string{c.Name, c.Name + "_" + c.Type}, func(page string) bool {
		_, err := os.Stat(harness.Path("docs/components/" + page + ".md"))
		return err == nil
	})
}

// listComponents returns all names, and the roots of the specs by path.
func listComponents(t *testing.T) (names facts, specs map[string]field) {
	var sections map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(succeed(t, nil, "list", "--format", "json-full")), &sections))
	var top []field
	require.NoError(t, json.Unmarshal(sections["config"], &top))
	specs = map[string]field{"config": {Type: "object", Kind: "scalar", Children: top}}
	for section, list := range sections {
		if section == "config" || list[0] != '[' {
			continue
		}
		var components []component
		require.NoError(t, json.Unmarshal(list, &components))
		for _, c := range components {
			names.addf("%s %s", section, c.Name)
			if c.Type != "" && (!recording() || c.isOurs()) {
				specs[c.Type+" "+c.Name] = c.Config
			}
		}
	}
	return names, specs
}

func TestComponentsAndFields(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		names, specs := listComponents(t)
		r.pinAtLeast(t, "components.txt", names)

		var fields facts
		var required []string
		for root, spec := range specs {
			spec.walk(root, func(path string, f field) {
				fields = append(fields, f.describe(path)...)
				if path != root && f.required() {
					required = append(required, path)
				}
			})
		}
		r.pinAtLeast(t, "fields.txt", fields)

		// The one addition that breaks a pipeline is a field that it must set.
		known := map[string]bool{}
		for _, fact := range r.facts(t, "fields.txt") {
			path, _, _ := strings.Cut(fact, " is ")
			known[path] = true
		}
		for _, path := range required {
			parent := path[:strings.LastIndexByte(path, '.')]
			assert.False(t, known[parent] && !known[path], "%s is new, and required", path)
		}
	})
}
