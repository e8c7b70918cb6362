// Command nekton is the Benthos command line with nekton's components.
package main

import (
	"context"
	"fmt"
	"os"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure/extended"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/check"
	"github.com/nekton/nekton/cmd/nekton/internal/convert"
	"github.com/nekton/nekton/cmd/nekton/internal/demo"
	"github.com/nekton/nekton/cmd/nekton/internal/offsets"
	"github.com/nekton/nekton/cmd/nekton/internal/routes"
	"github.com/nekton/nekton/cmd/nekton/internal/rules"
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
	ctx, cancel := context.WithCancel(context.Background())
	exit := &fatalExit{stopDraining: cancel}
	options := []service.CLIOptFunc{
		service.CLIOptSetBinaryName("nekton"),
		service.CLIOptSetProductName("nekton"),
		service.CLIOptSetVersion(version, built),
		service.CLIOptSetDefaultConfigPaths(), // run only what is named, and so checked
		service.CLIOptSetMainSchemaFrom(configSchema),
		service.CLIOptOnConfigParse(func(config *service.ParsedConfig) error {
			res := config.Resources()
			exit.log, exit.streams = res.Logger(), plugin.StreamsOf(res)
			return routes.Wrap(res, routes.Ready(exit.streams))
		}),
		service.CLIOptCustomRunFlags(nil, func(c *cli.Context) error {
			err := checkPipelines(c)
			switch c.Command.Name {
			case "lint": // goes on, to list Benthos's findings too
				exit.refused = err != nil
				return nil
			case "streams": // a stop ends only its own stream
			default:
				plugins.OnFatal(exit.trigger)
			}
			return err
		}),
	}
	for _, command := range []*cli.Command{check.Command(), convert.Command(), demo.Command(), offsets.Command(), rules.Command()} {
		options = append(options, service.CLIOptAddCommand(command))
	}
	status, err := service.RunCLIToCode(ctx, options...)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(exit.finish(status))
}

func configSchema() *service.ConfigSchema {
	schema := service.GlobalEnvironment().FullConfigSchema(version, built)
	schema.SetFieldDefault("127.0.0.1:4195", "http", "address")
	return schema
}
