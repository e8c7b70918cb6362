// Package tap is "nekton tap", which shows live records as a pipeline would write them.
package tap

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/pipeline/dryrun"
)

// shownBytes is how much of a key, value or header is printed.
const shownBytes = 16 << 10

var errEnough = errors.New("enough records")

// Command is "nekton tap".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "tap",
		Usage:     "Follow a pipeline's new records, decoded and after masking",
		ArgsUsage: "PIPELINE.yaml",
		Description: `Prints each record that arrives from now on, as the output would get it. It joins no group and writes
nothing, so it is safe beside the running pipeline. A record that fails is shown by its position alone.`,
		HideHelpCommand: true,
		Flags: append([]cli.Flag{
			&cli.IntFlag{Name: "records", Aliases: []string{"n"}, Base: 10, DefaultText: "no limit", Usage: "end after this many"},
			cliargs.InputFlag(),
		}, cliargs.PipelineFlags()...),
		Action: cliargs.WithOperands(run),
	}
}

func run(c *cli.Context, args []string) (err error) {
	switch {
	case len(args) != 1:
		return errors.New("name one pipeline; see nekton tap --help")
	case c.Int("records") < 0:
		return errors.New("--records must not be negative")
	}
	var tap dryrun.Tap
	if tap.Setup, err = cliargs.OpenPipeline(c, args[0]); err != nil {
		return err
	}
	if tap.Input, err = cliargs.KafkaInput(c, tap.Setup); err != nil {
		return err
	}
	// Some of the checks are about masking that would miss.
	if err := errors.Join(append(tap.Setup.Main.Lint(), checks.Run(tap.Setup.Files()[:1], tap.Setup.Resources, true).Err())...); err != nil {
		return err
	}
	tap.Started = func(topics []string) {
		fmt.Fprintf(c.App.ErrWriter, "Following %s. Ctrl+C ends it.\n", strings.Join(topics, ", "))
		if tap.HidesKeys() {
			fmt.Fprintln(c.App.ErrWriter, "Keys and headers are left out, since they may repeat what the pipeline masks.")
		}
	}
	out, left := cliargs.Loader(c).Redacting(c.App.Writer), c.Int("records")
	tap.Show = func(t dryrun.Tapped) error {
		if _, err := io.WriteString(out, describe(t)); err != nil {
			return err
		}
		if left--; left == 0 {
			return errEnough
		}
		return nil
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := tap.Run(ctx); ctx.Err() == nil && !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func describe(t dryrun.Tapped) string {
	if t.Note != "" {
		return fmt.Sprintf("%v: %s\n", t.Position, display.Line(t.Note))
	}
	text := fmt.Sprintf("%v, to %s\n", t.Position, t.Output)
	if t.Key != nil {
		text += "  key     " + display.Printable(t.Key, shownBytes) + "\n"
	}
	for _, h := range t.Headers {
		text += "  header  " + display.Printable([]byte(h.Key), shownBytes) + "=" + display.Printable(h.Value, shownBytes) + "\n"
	}
	return text + "  value   " + display.Printable(t.Value, shownBytes) + "\n"
}
