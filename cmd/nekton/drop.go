package main

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

// Benthos's drop is replaced by one that the direct path can end in.
func init() {
	spec := service.NewConfigSpec().Stable().Categories("Utility").Summary("Drops all messages.").Field(service.NewObjectField("").Default(map[string]any{}))
	//nolint:forbidigo // It stays Benthos's component: it takes failed records too, and the checks know that.
	service.MustRegisterBatchOutput("drop", spec, func(_ *service.ParsedConfig, res *service.Resources) (service.BatchOutput, service.BatchPolicy, int, error) {
		return plugin.NewDrop(res), service.BatchPolicy{}, 1, nil
	})
}
