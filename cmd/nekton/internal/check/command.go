// Package check is "nekton check", which tries a pipeline without writing or
// committing anything.
package check

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/pipeline/dryrun"
	"github.com/nekton/nekton/internal/plugin"
)

const mostRecords = 1000

// Command is "nekton check".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "Try a pipeline's brokers, registry, rules and sink on real records, writing nothing",
		ArgsUsage: "PIPELINE.yaml...",
		Description: `Lints the pipeline and contacts what it depends on. Then shows a few records before and after the
processors, and lists what could not be checked. It joins no group, and is safe beside a running pipeline.
Records are shown before any masking. The exit status is 1 if anything failed.`,
		HideHelpCommand: true,
		Flags: append([]cli.Flag{
			&cli.IntFlag{Name: "records", Aliases: []string{"n"}, Value: 3, Base: 10, Usage: "how many records to try; 0 reads and shows none"},
			&cli.DurationFlag{Name: "timeout", Value: 30 * time.Second, Usage: "how long one component or one record may take"},
		}, cliargs.PipelineFlags()...),
		Action: cliargs.WithOperands(run),
	}
}

func run(c *cli.Context, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("name a pipeline, or several; see nekton check --help")
	case c.Int("records") < 0 || c.Int("records") > mostRecords:
		return fmt.Errorf("--records must be from 0 to %d", mostRecords)
	case c.Duration("timeout") <= 0:
		return errors.New("--timeout must be more than 0")
	}
	paths, err := cliargs.PipelineFiles(args)
	if err != nil {
		return err
	}
	return cliargs.ForEach(c, paths, func(path string) error { return checkFile(c, path) })
}

func checkFile(c *cli.Context, path string) error {
	setup, err := cliargs.OpenPipeline(c, path)
	if err != nil {
		return err
	}
	k := &check{setup: setup, report: &report{out: cliargs.Loader(c).Redacting(c.App.Writer)}, records: c.Int("records"), timeout: c.Duration("timeout")}
	k.run(c.Context)
	return k.report.finish()
}

// check is one run of the command.
type check struct {
	setup   *pipeline.Setup
	report  *report
	records int
	timeout time.Duration
}

func (k *check) run(ctx context.Context) {
	overall := k.report.about("")
	k.report.heading("Configuration")
	if !k.lint() {
		overall.Unchecked("everything else, until the configuration is mended")
		return
	}

	k.report.heading("Input")
	var feeds []feed
	for _, input := range k.setup.Inputs() {
		feeds = append(feeds, feed{input, k.tryInput(ctx, input.Component)})
	}

	k.report.heading("Processors")
	failedBefore := k.report.failed()
	sandbox := dryrun.Prepare(ctx, k.setup, k.setup.Inputs(), k.timeout, func(subject string) plugin.Findings { return k.report.about(subject) })
	defer sandbox.Close(ctx)
	if k.report.failed() == failedBefore {
		k.dryRun(ctx, sandbox, feeds)
	} else {
		overall.Unchecked("what becomes of records, because a processor is not ready")
	}

	k.report.heading("Output")
	sandbox.TryOutputs(ctx)
}

// lint returns whether "nekton run" would accept the files.
func (k *check) lint() bool {
	findings := k.report.about("")
	for _, file := range k.setup.Files() {
		for _, err := range file.Lint() {
			findings.Failed(err)
		}
	}
	checked := checks.Run([]*pipeline.File{k.setup.Main}, k.setup.Resources, true)
	for _, finding := range checked.Findings {
		if finding.Refusal {
			findings.Failed(errors.New(finding.String()))
		} else {
			findings.Warn("%s", finding)
		}
	}
	for _, section := range []string{"input", "output"} {
		if k.setup.Main.Section(section) == nil {
			findings.Failed(fmt.Errorf("%s has no %s", k.setup.Main.Path, section))
		}
	}
	if findings.clean() {
		findings.Passed("%s is valid", k.setup.Main.Path)
		if direct, known := checked.Direct[k.setup.Main]; known {
			findings.Passed("%v", direct)
		}
	}
	return findings.clean()
}
