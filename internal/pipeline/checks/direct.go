package checks

import (
	"fmt"
	"slices"

	"github.com/nekton/nekton/internal/pipeline"
)

// DirectPath is how far a pipeline's batches go as records, before each record
// has to become a Benthos message.
type DirectPath struct {
	// Steps counts the components after the input that are on it.
	Steps int
	// Ends is the component that takes the pipeline off it, or nil if none does.
	Ends *pipeline.Component
}

func (d DirectPath) String() string {
	if d.Ends == nil {
		return "batches stay on the direct path from the input to the output"
	}
	return fmt.Sprintf("%v takes batches off the direct path, so from there on each record costs more CPU", d.Ends)
}

// directPath takes the pipeline's file, and then the others that it runs with.
func directPath(files []*pipeline.File) (path DirectPath) {
	file := files[0]
	for _, f := range files {
		for _, c := range slices.Concat(f.Section("tracer"), f.Section("buffer")) {
			if c.Name != "none" || c.IsTemplate() {
				return DirectPath{Ends: c}
			}
		}
	}
	input, output := file.Section("input")[0], file.Section("output")[0]
	if _, ours := input.Ours(); !ours {
		return DirectPath{Ends: input}
	}
	chain := slices.Concat(input.ChildrenOf("processor"), file.Section("pipeline"), output.ChildrenOf("processor"))
	if inner := output.ChildrenOf("output"); output.Name == "reject_errored" && !output.IsTemplate() && len(inner) == 1 {
		output = inner[0] // a batch with no failure passes through untouched
		chain = append(chain, output.ChildrenOf("processor")...)
	}
	for _, c := range append(chain, output) {
		runsChildren := c.Type == "processor" && len(c.ChildrenOf("processor")) > 0 // which need messages
		if _, ours := c.Ours(); runsChildren || !ours && (c.Type != "output" || c.Name != "drop" || c.IsTemplate()) {
			path.Ends = c
			break
		}
		path.Steps++
	}
	return path
}
