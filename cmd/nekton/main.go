// Java accepts a negative serial number, and one such root would make a whole PKCS#12 store unreadable.
//go:debug x509negativeserial=1

// Command nekton is the Benthos command line with nekton's components.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure/extended"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/check"
	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/convert"
	"github.com/nekton/nekton/cmd/nekton/internal/demo"
	"github.com/nekton/nekton/cmd/nekton/internal/move"
	"github.com/nekton/nekton/cmd/nekton/internal/offsets"
	"github.com/nekton/nekton/cmd/nekton/internal/replay"
	"github.com/nekton/nekton/cmd/nekton/internal/rules"
	"github.com/nekton/nekton/cmd/nekton/internal/status"
	"github.com/nekton/nekton/cmd/nekton/internal/tap"
	"github.com/nekton/nekton/cmd/nekton/internal/worker"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/plugins"
)

// Set by the linker.
var (
	version = "dev"
	built   = "unknown"
)

func main() {
	tuneCollector()
	installHelp()
	loader := new(pipeline.Loader)
	code, err := run(loader)
	if err != nil {
		fmt.Fprintln(loader.Redacting(os.Stderr), err)
	}
	os.Exit(code)
}

func run(loader *pipeline.Loader) (code int, err error) {
	args, err := readVariables(loader)
	if err != nil {
		return 1, err
	}
	ctx, cancel := context.WithCancel(cliargs.WithLoader(context.Background(), loader))
	exit, checks := &fatalExit{stopDraining: cancel}, &preflight{loader: loader}
	var benthos *service.CLIOptBuilder
	options := []service.CLIOptFunc{
		func(builder *service.CLIOptBuilder) { benthos = builder },
		service.CLIOptSetArgs(args...),
		service.CLIOptSetBinaryName("nekton"),
		service.CLIOptSetProductName("nekton"),
		service.CLIOptSetVersion(version, built),
		service.CLIOptSetDefaultConfigPaths(), // run only what is named, and so checked
		service.CLIOptSetMainSchemaFrom(configSchema),
		service.CLIOptSetEnvVarLookup(checks.lookUp),
		service.CLIOptOnLoggerInit(func(log *service.Logger) { redactLog(log, loader) }),
		service.CLIOptOnConfigParse(func(config *service.ParsedConfig) error {
			res := config.Resources()
			exit.log, exit.streams = res.Logger(), plugin.StreamsOf(res)
			checks.start(config)
			return nil
		}),
		service.CLIOptCustomRunFlags(nil, func(c *cli.Context) error {
			switch c.Command.Name {
			case "blobl": // it reads no pipeline
				return nil
			case "lint", "echo", "test":
				redactOutput(benthos, loader)
			case "streams": // a stop ends only its own stream
			default:
				plugins.OnFatal(exit.trigger)
			}
			err := checks.check(c)
			if c.Command.Name == "lint" && errors.Is(err, errRefused) { // goes on, to list Benthos's findings too
				exit.refused = true
				return nil
			}
			return err
		}),
	}
	for _, command := range []*cli.Command{
		check.Command(), convert.Command(), demo.Command(), move.Command(), offsets.Command(), replay.Command(), rules.Command(),
		status.Command(), tap.Command(), worker.Command(),
	} {
		options = append(options, service.CLIOptAddCommand(command))
	}
	code, err = service.RunCLIToCode(ctx, options...)
	return exit.finish(code), err
}

// readVariables applies --env-file and --secrets-dir, and returns the other arguments.
func readVariables(loader *pipeline.Loader) ([]string, error) {
	args, variables, err := cliargs.TakeVariables(os.Args)
	if err != nil {
		return nil, err
	}
	if loader.SecretsDir = variables.SecretsDir; loader.SecretsDir != "" {
		if info, err := os.Stat(loader.SecretsDir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--secrets-dir: %s is not a folder", loader.SecretsDir)
		}
	}
	warnings, err := pipeline.ImportEnvFiles(variables.EnvFiles)
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, warning)
	}
	return args, err
}

func configSchema() *service.ConfigSchema {
	schema := service.GlobalEnvironment().FullConfigSchema(version, built)
	schema.SetFieldDefault("127.0.0.1:4195", "http", "address")
	return schema
}
