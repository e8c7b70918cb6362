// Package plugins registers all of nekton's components with Benthos:
//
//	import _ "github.com/nekton/nekton/plugins"
package plugins

import (
	"github.com/nekton/nekton/internal/plugin"
	_ "github.com/nekton/nekton/plugins/kafka"      // input and output
	_ "github.com/nekton/nekton/plugins/prometheus" // metrics
	_ "github.com/nekton/nekton/processors/qlik"    // Qlik Replicate
)

// OnFatal sets a function to call when a component stops for good, as the kafka
// input does on a bad record under "on_error: stop". It must not block. Without
// one, the stream stays up, does nothing and reports that it is not ready.
func OnFatal(handle func(error)) { plugin.OnFatal(handle) }
