// Command own is someone else's Benthos, with nekton's Qlik processors and no more.
package main

import (
	"context"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"

	_ "github.com/nekton/nekton/processors/qlik"
)

func main() { service.RunCLI(context.Background()) }
