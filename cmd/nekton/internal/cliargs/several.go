package cliargs

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/worker"
)

// PipelineFiles replaces each folder with the pipelines that a worker would find in it.
func PipelineFiles(args []string) (paths []string, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() { // reading it tells what is wrong
			paths = append(paths, arg)
			continue
		}
		found, err := worker.FindPipelines([]string{arg})
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no .yaml file", arg)
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			paths = append(paths, found[name]...)
		}
	}
	return paths, nil
}

// ForEach calls do for every file. Of several, each gets a heading, and one that fails does not stop the rest.
func ForEach(c *cli.Context, paths []string, do func(path string) error) error {
	if len(paths) == 1 {
		return do(paths[0])
	}
	var failed []string
	for _, path := range paths {
		fmt.Fprintf(c.App.Writer, "== %s\n", path)
		if err := do(path); err != nil {
			fmt.Fprintln(Loader(c).Redacting(c.App.Writer), err)
			failed = append(failed, path)
		}
		fmt.Fprintln(c.App.Writer)
	}
	if failed != nil {
		return fmt.Errorf("%d of %d pipelines failed: %s", len(failed), len(paths), strings.Join(failed, ", "))
	}
	return nil
}
