// Package rules is "nekton rules", which tries rules on documents.
package rules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// Command is "nekton rules".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "rules",
		Usage:     "Check rules for rules_transform, and try them on JSON documents",
		ArgsUsage: "[RULES.json] [DOCUMENTS...]",
		Description: `Prints what each document would emit. Documents are JSON values, one after another, in files
or on standard input. With none, it only checks the rules and warns about those that can never match.
The exit status is 1 if a rule is bad or a document fails.

  nekton rules rules.json
  nekton rules --explain rules.json orders.jsonl
  echo '{"n":7}' | nekton rules --query 'n:[1 TO 9]' --template '{"value":"{{n}}"}'`,
		HideHelpCommand: true,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "query", Usage: "try one query, with an explanation, in place of a rule file"},
			&cli.StringFlag{Name: "template", Usage: "try one template in place of a rule file"},
			&cli.BoolFlag{Name: "explain", Usage: "show, clause by clause, why each rule does or does not match"},
			&cli.StringFlag{Name: "rule", Usage: "show only the rule with this name or index"},
		}, dialectFlags()...),
		Action: run,
	}
}

func run(c *cli.Context) error {
	args, err := cliargs.Operands(c)
	if err != nil {
		return err
	}
	if c.Bool("help") {
		return cli.ShowSubcommandHelp(c)
	}
	set, args, err := loadRules(c, args)
	if err != nil {
		return err
	}
	for _, warning := range set.Warnings {
		fmt.Fprintln(c.App.ErrWriter, "warning:", warning)
	}
	t := trial{set: set, out: c.App.Writer, explain: c.Bool("explain") || c.IsSet("query") && !c.IsSet("explain")}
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
	switch {
	case t.documents == 0:
		fmt.Fprintf(t.out, "%s, no errors, %s\n", count(len(set.Rules), "rule"), count(len(set.Warnings), "warning"))
	case t.failures > 0:
		return fmt.Errorf("%d of %s would fail", t.failures, count(t.documents, "document"))
	}
	return nil
}

// loadRules compiles the flags' rule or the first file, and returns the files that remain.
func loadRules(c *cli.Context, files []string) (*ruleset.Set, []string, error) {
	dialect, err := readDialect(c)
	if err != nil {
		return nil, nil, err
	}
	if c.IsSet("query") || c.IsSet("template") {
		rule, err := singleRule(c)
		if err != nil {
			return nil, nil, err
		}
		set, err := dialect.Compile(rule)
		return set, files, err
	}
	if len(files) == 0 {
		return nil, nil, errors.New("name a rule file, or give --query or --template; see nekton rules --help")
	}
	file, err := ruleset.ReadFile(files[0])
	if err != nil {
		return nil, nil, err
	}
	set, err := dialect.Compile(file)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", files[0], err)
	}
	return set, files[1:], nil
}

var looksLikeJSON = regexp.MustCompile(`^\s*(\{\s*"|\[|")`)

func singleRule(c *cli.Context) ([]byte, error) {
	query := "*:*"
	if c.IsSet("query") {
		query = c.String("query")
	}
	this := c.String("start") + c.String("meta-prefix") + c.String("this-identifier") + c.String("end")
	template := []byte(cmp.Or(c.String("template"), this))
	if err := jsondoc.Validate(template); err != nil {
		if looksLikeJSON.Match(template) && !bytes.HasPrefix(template, []byte(c.String("start"))) {
			return nil, fmt.Errorf("--template: %w", err)
		}
		template = jsondoc.AppendString(nil, template) // bare text needs no second pair of quotes
	}
	return fmt.Appendf(nil, `[{"query":%s,"template":%s}]`, jsondoc.AppendString(nil, query), template), nil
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

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
