// Package cliargs reads the command line for nekton's own subcommands.
package cliargs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// WithOperands makes an action of a command whose flags, --help too, may follow its operands.
func WithOperands(run func(c *cli.Context, operands []string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		operands, err := readOperands(c)
		switch {
		case err != nil:
			return err
		case c.Bool("help"):
			return cli.ShowSubcommandHelp(c)
		}
		return run(c, operands)
	}
}

// readOperands applies the flags that follow an operand, where the library stops
// reading them, and returns the rest.
func readOperands(c *cli.Context) (operands []string, err error) {
	for args := c.Args().Slice(); len(args) > 0; args = args[1:] {
		if len(args[0]) < 2 || args[0][0] != '-' {
			operands = append(operands, args[0])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		flag := lookUp(c.Command, name)
		_, isSwitch := flag.(*cli.BoolFlag)
		switch {
		case flag == nil:
			return nil, fmt.Errorf("there is no flag --%s; see nekton %s --help", name, c.Command.Name)
		case hasValue:
		case isSwitch:
			value = "true"
		case len(args) == 1:
			return nil, fmt.Errorf("--%s needs a value", name)
		default:
			args = args[1:]
			value = args[0]
		}
		if err := c.Set(flag.Names()[0], value); err != nil {
			return nil, fmt.Errorf("--%s: cannot read %q: %w", name, value, err)
		}
	}
	return operands, nil
}

func lookUp(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		for _, known := range flag.Names() {
			if known == name {
				return flag
			}
		}
	}
	return nil
}

// Switch reports whether a flag is on, after the subcommand or before it.
func Switch(c *cli.Context, name string) bool {
	return slices.ContainsFunc(c.Lineage(), func(outer *cli.Context) bool { return outer.Bool(name) })
}

// List reads a flag that may stand after the subcommand or before it.
func List(c *cli.Context, name string) []string {
	for _, outer := range c.Lineage() {
		if values := outer.StringSlice(name); len(values) > 0 {
			return values
		}
	}
	return nil
}
