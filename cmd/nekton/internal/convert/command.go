// Package convert is "nekton convert".
package convert

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/convert/configfile"
)

// Command is "nekton convert".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "convert",
		Usage:     "Turn a Kafka Connect or kafka-transform config into a pipeline",
		ArgsUsage: "FILE",
		Description: `Prints a pipeline that writes the same data and carries on from the same offsets. FILE is Connect's
REST JSON, a .properties or YAML file, a Strimzi or Confluent resource, or kafka-transform's environment,
alone or in a Compose file; "-" is standard input. A report goes to standard error. If any key is refused,
nothing is printed and the exit status is 1.

  nekton convert orders.json --worker connect-distributed.properties > orders.yaml`,
		HideHelpCommand: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "brokers", Usage: "read from `HOST:PORT`, whatever the files say"},
			&cli.StringFlag{Name: "worker", Usage: "take brokers, security and default converters from the worker's settings in `FILE`"},
			&cli.StringFlag{Name: "name", Usage: "the connector's `NAME`, if the file has none or holds several connectors or services"},
			&cli.BoolFlag{Name: "transforms-only", Usage: "print only the input and processors, for any sink connector"},
		},
		Action: run,
	}
}

func run(c *cli.Context) error {
	paths, err := cliargs.Operands(c)
	switch {
	case err != nil:
		return err
	case c.Bool("help"):
		return cli.ShowSubcommandHelp(c)
	case len(paths) != 1:
		return errors.New(`name one file to convert, or "-" for standard input`)
	}
	req := convert.Request{Brokers: strings.TrimSpace(c.String("brokers")), Name: strings.TrimSpace(c.String("name")), TransformsOnly: c.Bool("transforms-only")}
	if req.Config, err = readFile(configfile.Options{Path: paths[0], Name: req.Name}); err != nil {
		return err
	}
	if c.IsSet("worker") {
		if req.Worker, err = readFile(configfile.Options{Path: c.String("worker"), Worker: true}); err != nil {
			return fmt.Errorf("--worker: %w", err)
		}
	}
	pipeline, findings := convert.Convert(req)
	if findings.Refused() {
		return errors.New(strings.TrimSpace(findings.String()))
	}
	fmt.Fprint(c.App.ErrWriter, findings)
	_, err = io.WriteString(c.App.Writer, pipeline)
	return err
}

func readFile(o configfile.Options) (configfile.File, error) {
	source := os.Stdin
	if o.Path != "-" {
		var err error
		if source, err = os.Open(o.Path); err != nil {
			return configfile.File{}, err
		}
		defer source.Close()
	}
	data, err := io.ReadAll(io.LimitReader(source, configfile.MaxBytes+1))
	if err != nil {
		return configfile.File{}, err
	}
	file, err := configfile.Read(data, o)
	if err != nil {
		return file, fmt.Errorf("%s: %w", source.Name(), err)
	}
	return file, nil
}
