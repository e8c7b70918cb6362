// Package worker is "nekton worker", which takes the place of a Kafka Connect worker.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/worker"
)

const smallestBudget = 1 << 20

// Command is "nekton worker".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "worker",
		Usage:     "Run connectors and pipelines in place of a Kafka Connect cluster, with its REST API",
		ArgsUsage: "[WORKER.properties] [PIPELINE.yaml or FOLDER...]",
		Description: `Takes the file that Connect's distributed worker takes. Workers with one group.id are one cluster.
Pipelines in YAML run beside the connectors, and are reloaded when they or their secrets change.
Without a properties file, only those run. The console is at /ui.

  nekton worker connect-distributed.properties
  nekton worker pipelines/ --secrets-dir /run/secrets`,
		HideHelpCommand: true,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "listen", Usage: "serve the API at `HOST:PORT`, whatever listeners says", DefaultText: defaultAddress},
			&cli.StringFlag{Name: "basic-auth-file", Usage: "let in only the users in `FILE`, which has a line \"user: password\" for each"},
			&cli.BoolFlag{Name: "allow-unauthenticated", Usage: "listen beyond loopback with no authentication"},
			&cli.StringSliceFlag{Name: "allowed-host", Usage: "also answer requests that are addressed to `NAME`; * is any"},
			&cli.StringFlag{Name: "tls-cert", Usage: "serve HTTPS with the PEM certificate chain in `FILE`"},
			&cli.StringFlag{Name: "tls-key", Usage: "the `FILE` with that certificate's PEM key"},
			&cli.BoolFlag{Name: "allow-live-records", Usage: "let the console show records, as they are after masking"},
			&cli.StringFlag{Name: "max-buffered-bytes", Value: "256MiB", Usage: "the `SIZE` of what all pipelines together may have fetched and not yet written"},
			&cli.StringFlag{Name: "log-level", Value: "info", Usage: "debug, info, warn or error; debug may quote records"},
			&cli.StringFlag{Name: "log-format", Value: "logfmt", Usage: "logfmt or json"},
		}, cliargs.VariableFlags()...),
		Action: cliargs.WithOperands(run),
	}
}

func run(c *cli.Context, args []string) (err error) {
	if len(args) == 0 {
		return errors.New("name a worker's properties file, or pipelines, or both; see nekton worker --help")
	}
	options := worker.Options{Loader: cliargs.Loader(c)}
	if options.Log, err = cliargs.NewLog(options.Loader, os.Stdout, c.String("log-level"), c.String("log-format")); err != nil {
		return err
	}
	budget, err := humanize.ParseBytes(c.String("max-buffered-bytes"))
	if options.MaxBufferedBytes = int64(budget); err != nil || options.MaxBufferedBytes < smallestBudget {
		return errors.New("--max-buffered-bytes must be a size of at least 1MiB")
	}
	if options.Properties, options.Paths, err = readOperands(args); err != nil {
		return err
	}
	if err := options.Loader.AddTemplates(cliargs.Templates(c)); err != nil {
		return err
	}
	w, err := worker.New(options)
	if err != nil {
		return err
	}
	server, err := listen(c, w)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return server.Serve(ctx, w, c.App.Version, c.Bool("allow-live-records"))
}

func readOperands(args []string) (properties configfile.File, pipelines []string, err error) {
	for _, path := range args {
		switch info, err := os.Stat(path); {
		case err != nil:
			return properties, nil, err
		case info.IsDir() || worker.IsPipelineFile(path):
			pipelines = append(pipelines, path)
		case properties.Entries != nil:
			return properties, nil, fmt.Errorf("%s is neither a folder nor a .yaml file, and the worker's properties are named already; "+
				"create a connector through the API, or make a pipeline of it with nekton convert", path)
		default:
			if properties, err = cliargs.ReadSettings(configfile.Options{Path: path, Worker: true}); err != nil {
				return properties, nil, err
			}
		}
	}
	return properties, pipelines, nil
}
