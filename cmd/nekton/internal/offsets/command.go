// Package offsets is "nekton offsets", which shows and moves a pipeline's place in Kafka.
package offsets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/client/kafka/source"
)

// Command is "nekton offsets".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "offsets",
		Usage:     "Show a pipeline's position and lag, peek at its next record, skip it, or reset",
		ArgsUsage: "PIPELINE.yaml... [show|peek|skip|reset]",
		Description: `Uses the brokers, credentials, topics and group of the pipeline's kafka input. skip and reset
show their change, make it only with --yes, and refuse while the group is active.

  nekton offsets pipeline.yaml
  nekton offsets pipeline.yaml peek --partition 2
  nekton offsets pipeline.yaml skip --partition 2 --offset 4499 --yes
  nekton offsets pipeline.yaml reset --to 2026-01-31T10:00:00Z --yes`,
		HideHelpCommand: true,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "topic", Usage: "only this topic"},
			&cli.IntFlag{Name: "partition", Usage: "only this partition", DefaultText: "all", Base: 10},
			&cli.Int64Flag{Name: "offset", Usage: "peek: the offset to read; skip: refuse unless the next record has this offset", DefaultText: "the next", Base: 10},
			&cli.BoolFlag{Name: "raw", Usage: "peek: print the value's exact bytes and nothing else"},
			&cli.StringFlag{Name: "to", Usage: "reset: " + targetForms},
			&cli.BoolFlag{Name: "yes", Usage: "skip, reset: make the change"},
			cliargs.InputFlag(),
		}, cliargs.PipelineFlags()...),
		Action: cliargs.WithOperands(run),
	}
}

type action struct {
	flags []string // those of actionFlags that it takes
	do    func(*session, context.Context) error
}

var (
	actionFlags = []string{"offset", "raw", "to", "yes"}
	actions     = map[string]action{
		"show":  {nil, (*session).show},
		"peek":  {[]string{"offset", "raw"}, (*session).peek},
		"skip":  {[]string{"offset", "yes"}, (*session).skip},
		"reset": {[]string{"to", "yes"}, (*session).reset},
	}
)

// session is one run of the command.
type session struct {
	flags  *cli.Context
	out    io.Writer
	source *source.Source
	state  source.State
	chosen []source.Partition // never empty
}

func run(c *cli.Context, args []string) error {
	name := "show"
	if i := slices.IndexFunc(args, func(arg string) bool { return actions[strings.ToLower(arg)].do != nil }); i >= 0 {
		name = strings.ToLower(args[i])
		args = slices.Delete(args, i, i+1)
	}
	paths, err := cliargs.PipelineFiles(args)
	switch {
	case err != nil:
		return err
	case len(paths) == 0, len(args) > 1 && slices.ContainsFunc(args[1:], isBareWord):
		return errors.New("expected a pipeline and then show, peek, skip or reset; see nekton offsets --help")
	case len(paths) > 1 && (name == "skip" || c.IsSet("raw")):
		return errors.New("skip and --raw are about one record, so they take one pipeline")
	}
	for _, flag := range actionFlags {
		if c.IsSet(flag) && !slices.Contains(actions[name].flags, flag) {
			return fmt.Errorf("--%s does not go with %s; see nekton offsets --help", flag, name)
		}
	}
	return cliargs.ForEach(c, paths, func(path string) error { return runOn(c, path, actions[name]) })
}

// isBareWord tells a misspelt action from a file.
func isBareWord(arg string) bool {
	_, err := os.Stat(arg)
	return err != nil && !strings.ContainsAny(arg, "./")
}

func runOn(c *cli.Context, path string, a action) (err error) {
	s := &session{flags: c, out: c.App.Writer}
	if s.source, err = openSource(c, path); err != nil {
		return err
	}
	defer s.source.Close()
	if s.state, err = s.source.State(c.Context); err != nil {
		return err
	}
	if s.state.Missing != nil {
		fmt.Fprintln(c.App.ErrWriter, "warning:", s.state.Missing)
	}
	if err := s.choose(); err != nil {
		return err
	}
	return a.do(s, c.Context)
}

func openSource(c *cli.Context, path string) (*source.Source, error) {
	setup, err := cliargs.OpenPipeline(c, path)
	if err != nil {
		return nil, err
	}
	input, err := cliargs.KafkaInput(c, setup)
	if err != nil {
		return nil, err
	}
	return source.Open(input.Component)
}

// choose applies --topic and --partition.
func (s *session) choose() error {
	topic, number := s.flags.String("topic"), s.flags.Int("partition")
	if s.flags.IsSet("topic") && !slices.Contains(s.state.Topics, topic) {
		return fmt.Errorf("the pipeline does not read a topic %q; it reads %s", topic, strings.Join(s.state.Topics, ", "))
	}
	for _, p := range s.state.Partitions {
		if (topic == "" || p.Topic == topic) && (!s.flags.IsSet("partition") || int(p.Number) == number) {
			s.chosen = append(s.chosen, p)
		}
	}
	if len(s.chosen) == 0 {
		return fmt.Errorf("there is no partition %d", number)
	}
	return nil
}

// only returns the one partition that an offset or a raw value can refer to.
func only(partitions []source.Partition, what string) (source.Partition, error) {
	if len(partitions) > 1 {
		return source.Partition{}, fmt.Errorf("%s needs one partition, not %d; choose it with --topic and --partition", what, len(partitions))
	}
	return partitions[0], nil
}

func checkRange(p source.Partition, offset int64) error {
	if offset < p.Start || offset > p.End {
		return fmt.Errorf("offset %d is outside %v, which starts at %d and ends at %d", offset, p, p.Start, p.End)
	}
	return nil
}
