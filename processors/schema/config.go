package schema

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/processors/internal/registry"
)

type format string

const (
	formatRegistry    format = "registry"
	formatConnectJSON format = "connect_json"
	formatJSON        format = "json"
	formatXML         format = "xml"
)

func registryField() *service.ConfigField {
	return registry.Field("The schema registry, for format `registry`.")
}

// connection gives a processor its Close method. It has no client unless the
// format needs one.
type connection struct{ client *schemaregistry.Client }

func readConnection(c plugin.Config) connection { return connection{registry.Read(c)} }

func (c connection) Close(context.Context) error {
	if c.client != nil {
		c.client.Close()
	}
	return nil
}
