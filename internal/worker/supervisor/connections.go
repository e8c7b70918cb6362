package supervisor

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/private"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
)

// foreignEnds returns the paths of the inputs and outputs that are Benthos's, which report to no status.
func (d *Definition) foreignEnds() (paths []string) {
	pipeline.Walk(d.Setup.Main.Components, func(c *pipeline.Component) {
		if _, ours := c.Ours(); !ours && (c.Type == "input" || c.Type == "output") && c.ChildrenOf(c.Type) == nil && c.Name != "drop" {
			paths = append(paths, c.Path)
		}
	})
	return paths
}

// watchConnections has the pipeline wait while one of those cannot connect, until the run ends.
func (r *Run) watchConnections(stream *service.Stream, paths []string) {
	reporter := r.status.Reporter(status.Component{Name: "one of Benthos's components"})
	defer reporter.Clear()
	for ticks := time.Tick(plugin.UnreadyAfter); ; {
		select {
		case <-ticks:
		case <-r.ended:
			return
		}
		err := connectionError(private.Field(stream, "strm"), paths)
		for _, input := range r.host.ContainedInputs() {
			err = cmp.Or(connectionError(private.Field(input, "i"), paths), err)
		}
		if err != nil {
			reporter.Set(status.Waiting, err)
		} else {
			reporter.Clear()
		}
	}
}

// connectionError asks a stream or an input what Benthos's own /ready does, for which there is no public call.
func connectionError(part reflect.Value, paths []string) error {
	all := part.MethodByName("ConnectionStatus").Call(nil)[0]
	for i := range all.Len() {
		connection := reflect.Indirect(all.Index(i))
		path := strings.Join(connection.FieldByName("Path").Interface().([]string), ".")
		if err, _ := connection.FieldByName("Err").Interface().(error); err != nil && slices.Contains(paths, path) {
			return fmt.Errorf("%s cannot connect: %w", path, err)
		}
	}
	return nil
}
