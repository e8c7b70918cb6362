// Package demo runs shipped pipelines against servers inside the process.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
)

const defaultDemo = "qlik"

// scenario is one demo. Each adds itself to scenarios from its own file.
type scenario struct {
	name, summary string
	pipeline      string // a file in config/
	// prepare starts what the pipeline needs besides Kafka, sets the sandbox's
	// variables, and returns the records to produce.
	prepare func(s *sandbox) ([]sample, error)
	// run, if set, is the whole demo, in place of a pipeline and its samples.
	run func(ctx context.Context, s *sandbox, out io.Writer, keep bool) error
}

var scenarios []scenario

// sample is a record for the source topic.
type sample struct {
	note       string // a word on what it shows
	key, value []byte
	shown      string // printed in place of a value that is not text
}

// report prints what has come out so far.
type report func(ctx context.Context, out io.Writer) error

// Command is "nekton demo".
func Command() *cli.Command {
	slices.SortFunc(scenarios, func(a, b scenario) int { return cmp.Compare(a.name, b.name) })
	var list strings.Builder
	for _, s := range scenarios {
		fmt.Fprintf(&list, "\n  %-8s %s", s.name, s.summary)
	}
	return &cli.Command{
		Name:        "demo",
		Usage:       "Run a shipped pipeline on sample records, with nothing to install",
		ArgsUsage:   "[NAME]",
		Description: "Starts Kafka and any other server inside this process, on loopback. The demos, of which " + defaultDemo + " is the default:\n" + list.String(),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "keep", Usage: "keep running until interrupted, so that you can produce your own records"},
		},
		Action: func(c *cli.Context) error {
			// urfave/cli stops reading flags at the first argument, which is the demo's name.
			args := slices.DeleteFunc(slices.Clone(c.Args().Slice()), func(arg string) bool { return arg == "--keep" })
			keep := c.Bool("keep") || len(args) < c.NArg()
			name := cmp.Or(strings.Join(args, " "), defaultDemo)
			i := slices.IndexFunc(scenarios, func(s scenario) bool { return strings.EqualFold(s.name, name) })
			if i < 0 {
				return fmt.Errorf("there is no demo %q; choose from:%s", name, &list)
			}
			ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
			defer stop()
			return scenarios[i].runDemo(ctx, c.App.Writer, keep)
		},
	}
}
