package cliargs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/pipeline"
)

// PipelineFlags are those of "nekton run" that change what a pipeline means.
func PipelineFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringSliceFlag{Name: "set", Aliases: []string{"s"}, Usage: "override a field, as path=value"},
		&cli.StringSliceFlag{Name: "resources", Aliases: []string{"r"}, Usage: "read resources from these files too"},
	}, VariableFlags()...)
}

// VariableFlags are those of PipelineFlags that suit many pipelines at once.
func VariableFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "env-file", Aliases: []string{"e"}, Usage: "read environment variables from a dotenv file"},
		&cli.StringSliceFlag{Name: "templates", Aliases: []string{"t"}, Usage: "read Benthos templates from these files"},
		SecretsDirFlag(),
	}
}

type loaderKey struct{}

// WithLoader makes the process's loader known to every command.
func WithLoader(ctx context.Context, loader *pipeline.Loader) context.Context {
	return context.WithValue(ctx, loaderKey{}, loader)
}

// Loader returns what WithLoader was given.
func Loader(c *cli.Context) *pipeline.Loader { return c.Context.Value(loaderKey{}).(*pipeline.Loader) }

// Templates returns the templates named before the subcommand, then those after it.
func Templates(c *cli.Context) (patterns []string) {
	for _, outer := range slices.Backward(c.Lineage()) {
		if slices.Contains(outer.LocalFlagNames(), "templates") {
			patterns = append(patterns, outer.StringSlice("templates")...)
		}
	}
	return patterns
}

// OpenPipeline reads a pipeline as "nekton run" would with the same PipelineFlags.
func OpenPipeline(c *cli.Context, path string) (*pipeline.Setup, error) {
	if err := Loader(c).AddTemplates(Templates(c)); err != nil {
		return nil, err
	}
	return Loader(c).Open(path, List(c, "set"), List(c, "resources"))
}

// InputFlag is what KafkaInput reads.
func InputFlag() cli.Flag {
	return &cli.StringFlag{Name: "input", Usage: "the label or consumer group of the kafka input, if there are several"}
}

// KafkaInput returns the pipeline's only kafka input, or the one that --input names.
func KafkaInput(c *cli.Context, setup *pipeline.Setup) (pipeline.Input, error) {
	var all []string
	var matching []pipeline.Input
	for _, input := range setup.Inputs() {
		if input.Name != "kafka" {
			continue
		}
		all = append(all, fmt.Sprintf("\n  %v, label %q, group %q", input, input.Label, input.Text("consumer_group")))
		if wanted := c.String("input"); wanted == "" || wanted == input.Label || wanted == input.Text("consumer_group") {
			matching = append(matching, input)
		}
	}
	switch {
	case len(all) == 0:
		return pipeline.Input{}, fmt.Errorf("%s has no kafka input; if it is in a resource file, name that with -r", setup.Main.Path)
	case len(matching) != 1:
		return pipeline.Input{}, fmt.Errorf("choose one input with --input, by its label or group:%s", strings.Join(all, ""))
	}
	return matching[0], nil
}
