// Package rules is "nekton rules", which tries rules on documents.
package rules

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// Command is "nekton rules".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "rules",
		Usage:     "Check rules for rules_transform, and try them on JSON documents",
		ArgsUsage: "[RULES or PIPELINE] [DOCUMENTS...]",
		Description: `Prints what each document would emit. Rules are a JSON or YAML file, or those of a pipeline's
rules_transform, with its settings. Documents are JSON values, one after another, in files or on
standard input. With none, it only checks the rules, runs their tests and warns about likely mistakes.
The exit status is 1 if a rule is bad, or a test or a document fails.

  nekton rules --serve localhost:4196
  nekton rules rules.yaml
  nekton rules --explain pipeline.yaml orders.jsonl
  echo '{"n":7}' | nekton rules --query 'n:[1 TO 9]' --template '{"value":"{{n}}"}'`,
		HideHelpCommand: true,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "serve", Usage: "serve the playground, a page on which to try rules, at `HOST:PORT`"},
			&cli.BoolFlag{Name: "allow-unauthenticated", Usage: "let --serve listen where other machines can reach it, though it has no password"},
			&cli.StringFlag{Name: "query", Usage: "try one query, with an explanation, in place of a rule file"},
			&cli.StringFlag{Name: "template", Usage: "try one template in place of a rule file"},
			&cli.BoolFlag{Name: "explain", Usage: "show, clause by clause, why each rule does or does not match"},
			&cli.StringFlag{Name: "rule", Usage: "show only the rule with this name or index"},
		}, recordFlags(), pipelineFlags(), dialectFlags()),
		Action: cliargs.WithOperands(run),
	}
}

func recordFlags() []cli.Flag {
	const category = "The record around each document:"
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "key", Usage: "its key, which is otherwise null"},
		&cli.StringFlag{Category: category, Name: "topic", Usage: "the topic that it was read from"},
		&cli.GenericFlag{Category: category, Name: "header", Value: new(headerList), Usage: "a header, as `NAME=VALUE`; may be repeated"},
	}
}

// headerList is a flag that repeats. The library's own would split a value at its commas.
type headerList []record.Header

func (l *headerList) String() string { return "" }

func (l *headerList) Set(pair string) error {
	name, value, ok := strings.Cut(pair, "=")
	if !ok {
		return errors.New("it takes NAME=VALUE")
	}
	*l = append(*l, record.Header{Key: strings.TrimSpace(name), Value: []byte(value)})
	return nil
}

func readRecord(c *cli.Context) record.Record {
	around := record.Record{Topic: c.String("topic"), Headers: *c.Generic("header").(*headerList)}
	if c.IsSet("key") {
		around.Key = []byte(c.String("key"))
	}
	return around
}

func pipelineFlags() []cli.Flag {
	const category = "Rules in a pipeline:"
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "processor", Usage: "the `LABEL` or path of the rules_transform, if there are several"},
		&cli.StringSliceFlag{Category: category, Name: "set", Aliases: []string{"s"}, Usage: "override a field, as path=value"},
		&cli.StringSliceFlag{Category: category, Name: "resources", Aliases: []string{"r"}, Usage: "read resources from these files too"},
	}
}

func run(c *cli.Context, args []string) error {
	s, args, err := readSource(c, args)
	switch {
	case err != nil:
		return err
	case c.IsSet("serve"):
		return serve(c, s, args, readRecord(c))
	case s.file == nil:
		return errors.New("name a rule file or a pipeline, or give --query, --template or --serve; see nekton rules --help")
	}
	set, err := compile(s, c.App.ErrWriter)
	if err != nil {
		return err
	}
	t := trial{
		set: set, around: readRecord(c), out: c.App.Writer, warnings: c.App.ErrWriter, warned: map[clause]bool{},
		explain: c.Bool("explain") || c.IsSet("query") && !c.IsSet("explain"),
	}
	if c.IsSet("rule") {
		if err := t.focus(c.String("rule")); err != nil {
			return err
		}
	}
	if len(args) == 0 && !isTerminal(os.Stdin) {
		args = []string{"-"}
	}
	for _, path := range args {
		if err := t.tryFile(path); err != nil {
			return err
		}
	}
	return t.summarize()
}

// compile also prints progress, warnings and what failing tests emit.
func compile(s source, stderr io.Writer) (*ruleset.Set, error) {
	dialect, err := s.settings.Dialect()
	if err != nil {
		return nil, err
	}
	dialect.Progress = func(sentence string) { fmt.Fprintln(stderr, sentence) }
	set, err := dialect.Compile(s.file)
	if problems, ok := errors.AsType[ruleset.Problems](err); ok {
		for _, p := range problems {
			if p.Detail != "" {
				p.Err = fmt.Errorf("%w; %s", p.Err, p.Detail)
			}
		}
	}
	if err != nil {
		return nil, s.named(err)
	}
	for _, warning := range set.Warnings {
		fmt.Fprintln(stderr, "warning:", warning)
	}
	return set, nil
}

func (t *trial) tryFile(path string) error {
	name, source := "standard input", io.Reader(os.Stdin)
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		name, source = path, file
	}
	if err := t.tryAll(source); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}
