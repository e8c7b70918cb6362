// Package plugins registers all of nekton's components with Benthos:
//
//	import _ "github.com/nekton/nekton/plugins"
package plugins

import (
	"github.com/nekton/nekton/internal/plugin"
	_ "github.com/nekton/nekton/outputs/ably"          // Ably
	_ "github.com/nekton/nekton/outputs/ems"           // Celonis EMS
	_ "github.com/nekton/nekton/outputs/hbase"         // HBase
	_ "github.com/nekton/nekton/outputs/sql"           // PostgreSQL and MySQL
	_ "github.com/nekton/nekton/plugins/kafka"         // input and output
	_ "github.com/nekton/nekton/plugins/prometheus"    // metrics
	_ "github.com/nekton/nekton/processors/cdc"        // change events of several makers
	_ "github.com/nekton/nekton/processors/connect"    // Kafka Connect's transforms
	_ "github.com/nekton/nekton/processors/qlik"       // Qlik Replicate
	_ "github.com/nekton/nekton/processors/qlikdecode" // its encodings and metadata
	_ "github.com/nekton/nekton/processors/rules"      // Lucene rules
	_ "github.com/nekton/nekton/processors/schema"     // encodings
	_ "github.com/nekton/nekton/processors/shape"      // flattening and obfuscation
)

// OnFatal sets a function to call when a component stops for good, as the kafka
// input does on a bad record under "on_error: stop". It must not block. Without
// one, the stream stays up, does nothing and reports that it is not ready.
func OnFatal(handle func(error)) { plugin.OnFatal(handle) }
