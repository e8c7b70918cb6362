package pipeline

import (
	"fmt"
	"slices"
)

// Setup is a pipeline with its resource files.
type Setup struct {
	Main      *File
	Resources []*File
}

// Open reads a pipeline as "nekton run" would, with its --set and --resources.
func (l *Loader) Open(path string, overrides, resources []string) (*Setup, error) {
	main, err := l.Load(Source{Path: path, Overrides: overrides})
	if err != nil {
		return nil, err
	}
	for _, pattern := range resources {
		if len(Expand([]string{pattern})) == 0 {
			return nil, fmt.Errorf("--resources: no file matches %s", pattern)
		}
	}
	s := &Setup{Main: main}
	for _, path := range Expand(resources) {
		file, err := l.Load(Source{Path: path})
		if err != nil {
			return nil, err
		}
		s.Resources = append(s.Resources, file)
	}
	return s, nil
}

// Files returns the pipeline, then its resource files.
func (s *Setup) Files() []*File { return append([]*File{s.Main}, s.Resources...) }

// Declared returns the resources of one type, such as "cache", from every file.
func (s *Setup) Declared(componentType string) (resources []*Component) {
	for _, file := range s.Files() {
		resources = append(resources, file.Section(componentType+"_resources")...)
	}
	return resources
}

// Input is an input that reads from outside, rather than from other inputs.
type Input struct {
	*Component
	// Processors are its own and those of the inputs around it, in the order they run.
	Processors []*Component
}

// Inputs looks through brokers, resources, templates and other wrappers.
func (s *Setup) Inputs() (inputs []Input) {
	var visit func(c *Component, outer, later []*Component)
	visit = func(c *Component, outer, later []*Component) {
		processors, inner := append(c.ChildrenOf("processor"), later...), c.ChildrenOf("input")
		if c.Name == "resource" {
			inner = slices.DeleteFunc(s.Declared("input"), func(r *Component) bool { return r.Label != c.Text() || slices.Contains(outer, r) })
		}
		if c.Expansion != nil {
			inner = []*Component{c.Expansion}
		}
		if len(inner) == 0 {
			inputs = append(inputs, Input{c, processors})
		}
		for _, child := range inner {
			visit(child, append(slices.Clip(outer), c), processors)
		}
	}
	for _, c := range s.Main.Section("input") {
		visit(c, nil, nil)
	}
	return inputs
}
