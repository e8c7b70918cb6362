// Package move is "nekton move", which moves connectors between Kafka Connect and nekton.
//
// Both sides read as the same consumer group, so nothing is copied: the group only has
// to be empty between the one and the other. A move passes through these states, and a
// second run can tell which it has reached:
//
//	source    destination   note
//	running   absent        none     not begun
//	running   stopped       kept     prepared; the note says what the source was
//	stopped   stopped       kept     waiting for the group to empty
//	stopped   running       kept     being watched
//	stopped   running       none     done
//
// The note is kept by each side that is nekton.
package move

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/connectapi"
	"github.com/nekton/nekton/cmd/nekton/internal/display"
)

// Command is "nekton move".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "move",
		Usage:     "Move connectors from Kafka Connect to a nekton worker, or back",
		ArgsUsage: "[NAME...]",
		Description: `Shows a plan for the named connectors, or for all. With --yes it moves one at a time: it stops it at the
source, waits until its group is empty, starts it at the destination and watches it run, or else undoes that.
The original stays behind, stopped, so swapping the URLs goes back. It is safe to interrupt and repeat.

  nekton move --from http://connect:8083 --to http://127.0.0.1:8083
  nekton move --from http://connect:8083 --to http://127.0.0.1:8083 --yes orders

` + connectapi.Help,
		HideHelpCommand: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "the `URL` of the worker that runs the connectors"},
			&cli.StringFlag{Name: "to", Usage: "the `URL` of the worker that will"},
			&cli.BoolFlag{Name: "yes", Usage: "carry the plan out"},
			&cli.DurationFlag{Name: "timeout", Value: time.Minute, Usage: "how long a connector may take to stop, and to start"},
			&cli.DurationFlag{Name: "watch", Value: 15 * time.Second, Usage: "how long to watch a connector with a backlog, unless it commits sooner"},
		},
		Action: cliargs.WithOperands(run),
	}
}

// mover is one run of the command.
type mover struct {
	from, to side
	// nekton has those of them that can see a group and keep a note, the destination first.
	nekton         []side
	timeout, watch time.Duration
	out            io.Writer
}

func run(c *cli.Context, names []string) error {
	if !c.IsSet("from") || !c.IsSet("to") {
		return errors.New("name both workers, with --from and --to; see nekton move --help")
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal undoes the move at hand, and a second ends the process
	m := &mover{timeout: c.Duration("timeout"), watch: c.Duration("watch"), out: c.App.Writer}
	if err := m.connect(ctx, c.String("from"), c.String("to")); err != nil {
		return err
	}
	plans, err := m.plan(ctx, names)
	if err != nil {
		return err
	}
	m.show(plans)
	if !c.Bool("yes") {
		fmt.Fprintln(m.out, "Nothing was changed. To carry this out, add --yes.")
		return nil
	}
	return m.carryOut(ctx, plans, len(names) > 0)
}

func (m *mover) show(plans []plan) {
	fmt.Fprintf(m.out, "From %s to %s\n\n", m.from, m.to)
	table := tabwriter.NewWriter(m.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CONNECTOR\tSTATE\tPLAN")
	for _, p := range plans {
		fmt.Fprintf(table, "%s\t%s\t%s\n", display.Line(p.name), display.Line(p.state), display.Line(p.String()))
	}
	fmt.Fprintln(table)
	_ = table.Flush() // the move matters more than its printing
}

func (m *mover) carryOut(ctx context.Context, plans []plan, named bool) error {
	var moved, behind, failed int
	for _, p := range plans {
		switch {
		case p.obstacle != nil:
			behind++
		case p.done, ctx.Err() != nil:
		default:
			outcome, err := m.move(ctx, p)
			if err != nil {
				failed, outcome = failed+1, "not moved: "+err.Error()
			} else {
				moved++
			}
			fmt.Fprintf(m.out, "%s: %s\n", display.Line(p.name), display.Line(outcome))
		}
	}
	summary := fmt.Sprintf("%d moved, %d failed, %d must stay behind.", moved, failed, behind)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s It was interrupted; run it again to go on", summary)
	case failed > 0, named && behind > 0:
		return errors.New(summary)
	}
	fmt.Fprintln(m.out, summary)
	return nil
}
