package dryrun

import (
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
)

// The Benthos components that leave no trace outside the process. All others,
// templates and those of later versions included, are never built.
var (
	harmlessProcessors = []string{
		"archive", "benchmark", "bloblang", "bounds_check", "branch", "catch", "compress", "decompress", "for_each",
		"grok", "group_by", "group_by_value", "insert_part", "jmespath", "jq", "json_schema", "log", "mapping",
		"metric", "mutation", "noop", "parallel", "parse_log", "processors", "rate_limit", "resource", "retry",
		"select_parts", "sleep", "split", "switch", "sync_response", "try", "unarchive", "while", "workflow",
	}
	// cacheFields are the processors that are as harmless as the cache which this field names.
	cacheFields    = map[string]string{"cache": "resource", "cached": "cache", "dedupe": "cache"}
	harmlessCaches = []string{"lru", "memory", "noop", "ttlru"}
	routingOutputs = []string{"broker", "drop_on", "fallback", "reject", "reject_errored", "resource", "retry", "switch"}
)

// isHarmless judges one of Benthos's components by itself, not those in it.
func isHarmless(c *pipeline.Component, setup *pipeline.Setup) bool {
	switch field, usesCache := cacheFields[c.Name]; {
	case c.Type == "output":
		return slices.Contains(routingOutputs, c.Name)
	case c.Type == "cache":
		return slices.Contains(harmlessCaches, c.Name)
	case c.Type != "processor":
		return true
	case usesCache: // one that is not declared is Benthos's to report
		return !slices.ContainsFunc(setup.Declared("cache"), func(cache *pipeline.Component) bool {
			return cache.Label == c.Text(field) && !isHarmless(cache, setup)
		})
	}
	return slices.Contains(harmlessProcessors, c.Name)
}

// harmlessEnvironment has nothing that writes. Should a component escape being
// replaced, the pipeline fails to build.
func harmlessEnvironment() *service.Environment {
	processors := slices.Clone(harmlessProcessors)
	for name := range cacheFields {
		processors = append(processors, name)
	}
	for _, ours := range plugin.Components() {
		if ours.Type == "processor" {
			processors = append(processors, ours.Name)
		}
	}
	return service.GlobalEnvironment().WithInputs("inproc").WithProcessors(processors...).WithCaches(harmlessCaches...).WithOutputs(routingOutputs...)
}
