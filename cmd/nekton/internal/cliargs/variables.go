package cliargs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// SecretsDirFlag is only for the help, since TakeVariables reads that flag.
func SecretsDirFlag() cli.Flag {
	return &cli.StringFlag{Name: "secrets-dir", Usage: "read each ${NAME} that is not set from the file `DIR`/NAME"}
}

// Variables are the flags that say where ${NAME} comes from.
type Variables struct {
	EnvFiles   []string
	SecretsDir string
}

var (
	rootSwitches = []string{"chilled", "watcher", "w", "version", "v", "help", "h", "help-autocomplete"}
	// These commands have neither flag, and -e may mean something else to them.
	withoutVariables = []string{"studio", "convert", "demo", "rules", "status", "move"}
)

// TakeVariables removes --env-file and --secrets-dir from the arguments, wherever
// they stand. Benthos would misread the first before any hook of ours runs, and
// accepts a flag of ours only for "run" and "streams".
func TakeVariables(args []string) (rest []string, v Variables, err error) {
	rest, args = slices.Clone(args[:1]), args[1:]
	for inRoot := true; len(args) > 0 && args[0] != "--"; args = args[1:] {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		isFlag := strings.HasPrefix(args[0], "-")
		switch {
		case inRoot && slices.Contains(withoutVariables, args[0]):
			return append(rest, args...), v, nil
		case !isFlag || name != "e" && name != "env-file" && name != "secrets-dir":
			rest, inRoot = append(rest, args[0]), inRoot && isFlag
			if inRoot && !hasValue && !slices.Contains(rootSwitches, name) && len(args) > 1 {
				rest, args = append(rest, args[1]), args[1:]
			}
			continue
		case hasValue:
		case len(args) == 1:
			return nil, v, fmt.Errorf("%s needs a value", args[0])
		default:
			value, args = args[1], args[1:]
		}
		if name == "secrets-dir" {
			v.SecretsDir = value
			continue
		}
		for path := range strings.SplitSeq(value, ",") {
			v.EnvFiles = append(v.EnvFiles, strings.TrimSpace(path))
		}
	}
	return append(rest, args...), v, nil
}
