package schema

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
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

// idHeaders name the schema of each part, in place of a prefix.
var idHeaders = map[record.Part]string{record.Key: "__key_schema_id", record.Value: "__value_schema_id"}

// dropHeader removes a header with a schema's id once the part has changed. A later
// reader would believe it.
func dropHeader(rec *record.Record, name string) {
	rec.Headers = rec.HeadersWithout(func(h record.Header) bool { return h.Key == name })
}

func (c connection) Close(context.Context) error {
	if c.client != nil {
		c.client.Close()
	}
	return nil
}
