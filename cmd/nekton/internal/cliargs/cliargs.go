// Package cliargs lets a subcommand's flags stand anywhere among its files.
package cliargs

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// Operands returns the files, and sets the flags that follow one: the library
// stops reading flags at the first file.
func Operands(c *cli.Context) (files []string, err error) {
	for args := c.Args().Slice(); len(args) > 0; args = args[1:] {
		if len(args[0]) < 2 || args[0][0] != '-' {
			files = append(files, args[0])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		if _, isSwitch := c.Value(name).(bool); isSwitch && !hasValue {
			value = "true"
		} else if !hasValue && len(args) > 1 {
			args = args[1:]
			value = args[0]
		}
		if err := c.Set(name, value); err != nil {
			return nil, fmt.Errorf("--%s: %w", name, err)
		}
	}
	return files, nil
}
