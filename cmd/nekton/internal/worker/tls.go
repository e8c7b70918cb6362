package worker

import (
	"crypto/tls"

	"github.com/urfave/cli/v2"
)

func serverTLS(c *cli.Context, properties map[string]string) (*tls.Config, error) { return nil, nil }
