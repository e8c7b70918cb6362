package checks

import (
	"fmt"
	"strconv"

	"github.com/nekton/nekton/internal/pipeline"
)

// emsFileSize reports a size threshold that no batch is large enough to reach.
// The default is only a cap, so it is not reported.
func (f *flow) emsFileSize(output *pipeline.Component) {
	size, _ := strconv.Atoi(output.Text("max_file_bytes"))
	if budget := f.largestBudget(); budget > 0 && size > budget {
		f.warnBehindKafka(output, "file-size", fmt.Sprintf(
			"max_file_bytes (%d) is out of reach, since the input's max_buffered_bytes (%d) cuts batches first; raise that to hold a batch for each partition", size, budget))
	}
}

// largestBudget returns the most that any kafka input holds, or 0 if that is unknown.
func (f *flow) largestBudget() (largest int) {
	for _, file := range f.files {
		pipeline.Walk(file.Components, func(c *pipeline.Component) {
			if c.Type != "input" || c.Name != "kafka" {
				return
			}
			if parsed, err := c.Parsed(); err == nil {
				budget, _ := parsed.FieldInt("max_buffered_bytes")
				largest = max(largest, budget)
			}
		})
	}
	return largest
}
