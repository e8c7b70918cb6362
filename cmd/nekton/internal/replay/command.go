// Package replay is "nekton replay", which sends a pipeline's dead letters through it again.
//
// A letter is an old change, and writing it after a newer one would revert a row. So the
// group is kept empty for as long as the replay lasts, and a letter is sent only if the
// source topic shows that no later record with its key was delivered.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// Command is "nekton replay".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "replay",
		Usage:     "Send a pipeline's dead letters through it again",
		ArgsUsage: "PIPELINE.yaml",
		Description: `Shows what would become of each dead letter, and with --yes replays them and ends. The pipeline must be stopped.
A letter whose key has a later record that was delivered is skipped, so that no old change is put over a newer one.
Progress is remembered, so a second run takes only new letters and those that are left. The exit status is 1 if a
letter fails again or needs --force.`,
		HideHelpCommand: true,
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "yes", Usage: "carry the plan out"},
			&cli.BoolFlag{Name: "force", Usage: "also replay letters for which it cannot be known whether a newer change was delivered"},
			&cli.StringFlag{Name: "connector", Usage: "also take Connect's letters of the connector `NAME`, if its group is not connect-NAME"},
			&cli.DurationFlag{Name: "timeout", Value: time.Minute, Usage: "how long to wait for a sink that is down"},
		}, cliargs.PipelineFlags()...),
		Action: cliargs.WithOperands(run),
	}
}

// replay is one run of the command.
type replay struct {
	out        io.Writer
	definition *supervisor.Definition
	// source is what the pipeline reads, and deadLetters where it puts what it cannot deliver.
	source, deadLetters *source.Source
	connector           string
	force               bool
	timeout             time.Duration

	progress *progress
	letters  []*letter // this pipeline's that are not finished with, in the source's order
	// finished are those after the first of them that an earlier run has written, or found superseded.
	finished []record.Record
}

func run(c *cli.Context, args []string) error {
	if len(args) != 1 {
		return errors.New("name one pipeline; see nekton replay --help")
	}
	r := &replay{out: cliargs.Loader(c).Redacting(c.App.Writer), connector: c.String("connector"), force: c.Bool("force"), timeout: c.Duration("timeout")}
	if err := r.open(c, args[0]); err != nil {
		return err
	}
	defer r.source.Close()
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	state, err := r.source.State(ctx)
	if err != nil {
		return err
	}
	if state.Members > 0 {
		return fmt.Errorf("nothing was replayed, because group %q is active, with %s: %w", r.source.Group, display.Count(state.Members, "member"), source.ErrActive)
	}
	if !c.Bool("yes") {
		if err := r.plan(ctx); err != nil {
			return err
		}
		fmt.Fprintln(r.out, "Nothing was changed. To carry this out, add --yes.")
		return nil
	}
	lease, release, err := r.source.Hold(ctx, state.Topics)
	if err != nil {
		return fmt.Errorf("nothing was replayed: %w", err)
	}
	defer release()
	if err := r.plan(ctx); err != nil {
		return err
	}
	log, _ := cliargs.NewLog(cliargs.Loader(c), c.App.ErrWriter, "warn", "logfmt") // both are valid
	return r.carryOut(ctx, lease, func(host *plugin.Host) *supervisor.Run { return supervisor.Start(r.definition, host, log, func() {}) })
}

func (r *replay) open(c *cli.Context, path string) error {
	setup, err := cliargs.OpenPipeline(c, path)
	if err != nil {
		return err
	}
	inputs := setup.Inputs()
	if len(inputs) != 1 || inputs[0].Name != "kafka" {
		return errors.New("a replay needs a pipeline whose only input is kafka, since any other would be read for real; remove those from a copy of it")
	}
	if err := errors.Join(setup.Main.Lint()...); err != nil {
		return err
	}
	if r.definition, err = supervisor.Define(setup); err != nil {
		return err
	}
	if inputs[0].Text("dead_letter_topic") == "" {
		return fmt.Errorf("%s has no dead_letter_topic", path)
	}
	if r.source, err = source.Open(inputs[0].Component); err == nil {
		// With --connector there are other letters to take, which the usual progress has passed.
		r.deadLetters = r.source.As(strings.TrimSuffix(r.source.Group+progressSuffix+"-"+r.connector, "-"), r.source.DeadLetterTopic)
	}
	return err
}
