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

	_ "github.com/nekton/nekton/plugins"
)

// Set by the linker.
var (
	version = "dev"
	built   = "unknown"
)

// subcommands are ours, beside Benthos's. Each adds itself from its own file.
var subcommands []*cli.Command

func main() {
	options := []service.CLIOptFunc{
		service.CLIOptSetBinaryName("nekton"),
		service.CLIOptSetProductName("nekton"),
		service.CLIOptSetVersion(version, built),
	}
	for _, command := range subcommands {
		options = append(options, service.CLIOptAddCommand(command))
	}
	status, err := service.RunCLIToCode(context.Background(), options...)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}
