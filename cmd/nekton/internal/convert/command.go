// Package convert is "nekton convert".
package convert

import (
	"errors"
	"fmt"
	"io"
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

  nekton convert orders.json --worker connect-distributed.properties > orders.yaml

With --all, FILE may be a folder, or Connect's answer to GET /connectors?expand=info&expand=status. Each connector
becomes NAME.yaml in a new folder, beside report.md and a blank secrets.env.

  nekton convert --all --out pipelines --worker connect-distributed.properties connectors/`,
		HideHelpCommand: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "brokers", Usage: "read from `HOST:PORT`, whatever the files say"},
			&cli.StringFlag{Name: "worker", Usage: "take brokers, security and default converters from the worker's settings in `FILE`"},
			&cli.StringFlag{Name: "name", Usage: "the connector's `NAME`, if the file has none or holds several connectors or services"},
			&cli.BoolFlag{Name: "transforms-only", Usage: "print only the input and processors, for any sink connector"},
			&cli.BoolFlag{Name: "all", Usage: "convert every connector in a file or a folder"},
			&cli.StringFlag{Name: "out", Usage: "with --all, write to the folder `DIR`"},
		},
		Action: cliargs.WithOperands(run),
	}
}

func run(c *cli.Context, paths []string) (err error) {
	switch {
	case c.Bool("all") != (c.String("out") != ""):
		return errors.New("--all and --out go together")
	case c.Bool("all") && c.IsSet("name"):
		return errors.New("--name chooses one connector, so it does not go with --all")
	case len(paths) == 0, len(paths) > 1 && !c.Bool("all"):
		return errors.New(`name one file to convert, or "-" for standard input; for several, add --all and --out`)
	}
	req := convert.Request{Brokers: strings.TrimSpace(c.String("brokers")), Name: strings.TrimSpace(c.String("name")), TransformsOnly: c.Bool("transforms-only")}
	if c.IsSet("worker") {
		if req.Worker, err = cliargs.ReadSettings(configfile.Options{Path: c.String("worker"), Worker: true}); err != nil {
			return fmt.Errorf("--worker: %w", err)
		}
	}
	if c.Bool("all") {
		return convertAll(req, paths, c.String("worker"), c.String("out"), c.App.Writer)
	}
	if req.Config, err = cliargs.ReadSettings(configfile.Options{Path: paths[0], Name: req.Name}); err != nil {
		return err
	}
	pipeline, findings := convert.Convert(req)
	if findings.Refused() {
		return errors.New(strings.TrimSpace(findings.String()))
	}
	fmt.Fprint(c.App.ErrWriter, findings)
	_, err = io.WriteString(c.App.Writer, pipeline)
	return err
}
