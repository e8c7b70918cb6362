package shape

import "github.com/redpanda-data/benthos/v4/public/service"

// noFields declares a processor without settings, any of which Benthos would
// otherwise ignore in silence.
func noFields() *service.ConfigField {
	return service.NewObjectField("").Default(map[string]any{}).
		LintRule(`root = if this.type() == "object" && this.length() > 0 { ["this processor has no fields, so write {}"] }`)
}
