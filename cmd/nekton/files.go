package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/pipeline"
)

// files are what one of Benthos's commands is about to read.
type files struct {
	pipelines []*pipeline.File
	resources []*pipeline.File          // and any other file that is not run as a pipeline
	streams   map[string]*pipeline.File // the pipelines that will run, by id; "" under "run"
	failures  []error
	mayLeak   bool // a file that failed has variables, whose values Benthos would quote
}

func (f *files) all() []*pipeline.File { return slices.Concat(f.pipelines, f.resources) }

func loadFiles(c *cli.Context) *files {
	f := &files{streams: map[string]*pipeline.File{}}
	load := func(into *[]*pipeline.File, source pipeline.Source) *pipeline.File {
		source.UnsetIsEmpty = cliargs.Switch(c, "chilled")
		file, err := loadFile(cliargs.Loader(c), &source)
		if err != nil {
			f.failures = append(f.failures, err)
			f.mayLeak = f.mayLeak || strings.Contains(source.Text, "${")
			return nil
		}
		*into = append(*into, file)
		return file
	}
	for _, path := range pipeline.Expand(cliargs.List(c, "resources")) {
		load(&f.resources, pipeline.Source{Path: path})
	}
	args, main := c.Args().Slice(), pipeline.Source{Path: c.String("config"), Overrides: cliargs.List(c, "set")}
	switch c.Command.Name {
	case "lint":
		for _, path := range pipeline.Expand(append(args, main.Path)) {
			if filepath.Ext(path) != ".md" { // there, lint looks only at the snippets
				load(&f.pipelines, pipeline.Source{Path: path, Role: pipeline.Undecided})
			}
		}
		isFragment := func(file *pipeline.File) bool { return file.Section("input") == nil }
		for _, file := range f.pipelines {
			if isFragment(file) {
				f.resources = append(f.resources, file)
			}
		}
		f.pipelines = slices.DeleteFunc(f.pipelines, isFragment)
	case "test":
		for _, path := range testedFiles(args) {
			load(&f.resources, pipeline.Source{Path: path, Role: pipeline.Undecided})
		}
	case "streams":
		main.Path = cmp.Or(c.String("observability"), main.Path)
		load(&f.resources, main)
		for _, stream := range pipeline.StreamFiles(args) {
			f.streams[stream.ID] = load(&f.pipelines, pipeline.Source{Path: stream.Path, Role: pipeline.Stream})
		}
	default:
		main.Path = cmp.Or(c.Args().First(), main.Path)
		f.streams[""] = load(&f.pipelines, main)
	}
	return f
}

func loadFile(loader *pipeline.Loader, source *pipeline.Source) (*pipeline.File, error) {
	if source.Path == "" {
		source.Path = "--set"
		return loader.Parse(*source)
	}
	if info, err := os.Stat(source.Path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil, fmt.Errorf("%s is a pipe, and cannot be read once to check it and again to run it; save it as a file", source.Path)
	}
	text, err := os.ReadFile(source.Path)
	if err != nil {
		return nil, err
	}
	source.Text = string(text)
	return loader.Parse(*source)
}

var inlineTests = regexp.MustCompile(`(?m)^\W*tests\W*:`)

// testedFiles lists the pipelines that have unit tests, in them or beside them.
func testedFiles(args []string) (paths []string) {
	for _, path := range pipeline.Expand(args) {
		extension := filepath.Ext(path)
		stem := strings.TrimSuffix(strings.TrimSuffix(path, extension), "_benthos_test")
		text, _ := os.ReadFile(stem + extension) // Benthos reports a missing pipeline
		if _, err := os.Stat(stem + "_benthos_test" + extension); text != nil && (err == nil || inlineTests.Match(text)) {
			paths = append(paths, stem+extension)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
