package pipeline

import (
	"fmt"
	"os"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/textfile"
)

// Setup is a pipeline with its resource files.
type Setup struct {
	Main      *File
	Resources []*File
	// Overridden is set if Main differs from its text.
	Overridden bool
}

// Options are the flags of "nekton run" that change what a pipeline means.
type Options struct {
	Overrides                      []string
	Resources, EnvFiles, Templates []string // paths or patterns
}

// Open reads a pipeline as "nekton run" would.
func Open(path string, options Options) (*Setup, error) {
	if err := eachFile("env-file", options.EnvFiles, importVariables); err != nil {
		return nil, err
	}
	err := eachFile("templates", options.Templates, func(_, text string) error { return service.GlobalEnvironment().RegisterTemplateYAML(text) })
	if err != nil {
		return nil, err
	}
	main, err := Load(path, options.Overrides)
	if err != nil {
		return nil, err
	}
	s := &Setup{Main: main, Overridden: len(options.Overrides) > 0}
	return s, eachFile("resources", options.Resources, func(path, text string) error {
		file, err := Parse(path, text, nil)
		s.Resources = append(s.Resources, file)
		return err
	})
}

// eachFile refuses a file that is not text, but passes the others on undecoded.
// "nekton run" gives Benthos those same bytes, and the two must agree.
func eachFile(flag string, patterns []string, use func(path, text string) error) error {
	for _, pattern := range patterns {
		paths := Expand([]string{pattern})
		if len(paths) == 0 {
			return fmt.Errorf("--%s: no file matches %s", flag, pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err == nil {
				_, err = textfile.Decode(text)
			}
			if err == nil {
				err = use(path, string(text))
			}
			if err != nil {
				return fmt.Errorf("--%s %s: %w", flag, path, err)
			}
		}
	}
	return nil
}

func importVariables(_, text string) error {
	variables, err := service.ParseEnvFile([]byte(text))
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return err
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

// Inputs looks through brokers, resources and other wrappers.
func (s *Setup) Inputs() (inputs []Input) {
	var visit func(c *Component, outer, later []*Component)
	visit = func(c *Component, outer, later []*Component) {
		processors, inner := append(c.ChildrenOf("processor"), later...), c.ChildrenOf("input")
		if c.Name == "resource" {
			inner = slices.DeleteFunc(s.Declared("input"), func(r *Component) bool { return r.Label != c.Text() || slices.Contains(outer, r) })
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
