package cliargs

import (
	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/pipeline"
)

// PipelineFlags are those of "nekton run" that change what a pipeline means.
func PipelineFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "set", Aliases: []string{"s"}, Usage: "override a field, as path=value"},
		&cli.StringSliceFlag{Name: "resources", Aliases: []string{"r"}, Usage: "read resources from these files too"},
		&cli.StringSliceFlag{Name: "env-file", Aliases: []string{"e"}, Usage: "read environment variables from a dotenv file"},
		&cli.StringSliceFlag{Name: "templates", Aliases: []string{"t"}, Usage: "read Benthos templates from these files"},
	}
}

// OpenPipeline reads a pipeline as "nekton run" would with the same PipelineFlags.
func OpenPipeline(c *cli.Context, path string) (*pipeline.Setup, error) {
	options := pipeline.Options{Overrides: List(c, "set"), Resources: List(c, "resources"), EnvFiles: List(c, "env-file")}
	if c.IsSet("templates") { // Benthos has already read those named before the subcommand
		options.Templates = List(c, "templates")
	}
	return pipeline.Open(path, options)
}
