package pipeline

import (
	"fmt"
	"os"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
)

// Flags are those of "nekton run" that change what a pipeline means.
func Flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "set", Aliases: []string{"s"}, Usage: "override a field, as path=value"},
		&cli.StringSliceFlag{Name: "resources", Aliases: []string{"r"}, Usage: "read resources from these files too"},
		&cli.StringSliceFlag{Name: "env-file", Aliases: []string{"e"}, Usage: "read environment variables from a dotenv file"},
		&cli.StringSliceFlag{Name: "templates", Aliases: []string{"t"}, Usage: "read Benthos templates from these files"},
	}
}

// Setup is a pipeline with its resource files.
type Setup struct {
	Main      *File
	Resources []*File
	// Overridden is set if Main differs from its text.
	Overridden bool
}

// Open reads a pipeline as "nekton run" would with the same Flags.
func Open(c *cli.Context, path string) (*Setup, error) {
	if err := eachFile(c, "env-file", importVariables); err != nil {
		return nil, err
	}
	// Benthos has already read the templates named before the subcommand.
	if c.IsSet("templates") {
		err := eachFile(c, "templates", func(_, text string) error { return service.GlobalEnvironment().RegisterTemplateYAML(text) })
		if err != nil {
			return nil, err
		}
	}
	overrides := cliargs.List(c, "set")
	main, err := Load(path, overrides)
	if err != nil {
		return nil, err
	}
	s := &Setup{Main: main, Overridden: len(overrides) > 0}
	return s, eachFile(c, "resources", func(path, text string) error {
		file, err := Parse(path, text, nil)
		s.Resources = append(s.Resources, file)
		return err
	})
}

func eachFile(c *cli.Context, flag string, use func(path, text string) error) error {
	for _, pattern := range cliargs.List(c, flag) {
		paths := Expand([]string{pattern})
		if len(paths) == 0 {
			return fmt.Errorf("--%s: no file matches %s", flag, pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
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
