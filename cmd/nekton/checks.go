package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/textfile"
)

var errRefused = errors.New("the pipeline checks refuse this configuration")

// checkPipelines checks the files that "lint", "run" or "streams" is about to read.
func checkPipelines(c *cli.Context) error {
	var notText error
	// Benthos says what else is wrong with a file that cannot be read.
	load := func(paths, overrides []string) (files []*pipeline.File) {
		for _, path := range paths {
			if file, err := pipeline.Load(path, overrides); err == nil {
				files = append(files, file)
			} else if _, ok := errors.AsType[textfile.Error](err); ok {
				fmt.Fprintln(os.Stderr, err)
				notText = errRefused
			}
		}
		return files
	}
	overrides := cliargs.List(c, "set")
	resources := load(pipeline.Expand(cliargs.List(c, "resources")), nil)
	var named []string
	for _, outer := range c.Lineage() {
		named = append(named, outer.String("config"), outer.String("observability"))
	}
	named = slices.Compact(slices.DeleteFunc(named, func(path string) bool { return path == "" }))

	var pipelines []*pipeline.File
	switch c.Command.Name {
	case "lint":
		pipelines = load(append(pipeline.Expand(c.Args().Slice()), named...), nil)
		for _, file := range pipelines {
			if file.Section("input") == nil {
				resources = append(resources, file)
			}
		}
	case "streams":
		pipelines = load(pipeline.Expand(c.Args().Slice()), nil)
		resources = append(resources, load(named, overrides)...)
	default:
		pipelines = load(append(named, c.Args().Slice()...), overrides)
		if file, err := pipeline.Parse("--set", "", overrides); err == nil && len(pipelines) == 0 {
			pipelines = append(pipelines, file)
		}
	}

	report := checks.Run(pipelines, resources, c.Command.Name != "lint")
	for _, finding := range report.Findings {
		fmt.Fprintln(os.Stderr, finding)
	}
	if report.Refused() {
		return errRefused
	}
	return notText
}
