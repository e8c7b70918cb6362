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
REST JSON, a .properties file, a Strimzi KafkaConnector or kafka-transform's environment; "-" is standard
input. A report goes to standard error. If any key is refused, nothing is printed and the exit status is 1.

  nekton convert orders.json --worker connect-distributed.properties > orders.yaml`,
		HideHelpCommand: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "brokers", Usage: "read from `HOST:PORT`, whatever the files say"},
			&cli.StringFlag{Name: "worker", Usage: "take brokers, security and default converters from the worker's properties in `FILE`"},
			&cli.StringFlag{Name: "name", Usage: "the connector's `NAME`, if the file has none or holds several connectors"},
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
	if req.Config, err = readFile(paths[0], req.Name); err != nil {
		return err
	}
	if c.IsSet("worker") {
		if req.Worker, err = readFile(c.String("worker"), ""); err != nil {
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

func readFile(path, connector string) (configfile.File, error) {
	source := os.Stdin
	if path != "-" {
		var err error
		if source, err = os.Open(path); err != nil {
			return configfile.File{}, err
		}
		defer source.Close()
	}
	data, err := io.ReadAll(io.LimitReader(source, configfile.MaxBytes+1))
	if err != nil {
		return configfile.File{}, err
	}
	file, err := configfile.Read(data, connector)
	if err != nil {
		return file, fmt.Errorf("%s: %w", source.Name(), err)
	}
	return file, nil
}
