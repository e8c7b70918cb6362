package plugin

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// Probe tries a component for "nekton check". It writes nothing, anywhere, and
// does not retry.
//
// An output is never built by the check; its probe may be a Previewer. A processor
// runs as it is, so one that writes must have a probe that is a Processor, which
// then runs in its place.
type Probe interface {
	// Try contacts what the component depends on. It comes before a Processor's
	// records, and after a Previewer's.
	Try(ctx context.Context, findings Findings)
	Close(ctx context.Context) error
}

// Previewer says where an output would put a record, or why it would refuse it.
type Previewer interface {
	Preview(r *record.Record) (place string, err error)
}

// Reacher is an output's Probe that can tell whether the sink is there at all.
// While the output is idle, /ready follows it.
type Reacher interface {
	Probe
	Reach(ctx context.Context) error
}

// Findings takes what a Probe learns.
type Findings interface {
	Passed(format string, args ...any)
	Warn(format string, args ...any)
	Failed(err error)
	// Unchecked names what cannot be known without writing.
	Unchecked(format string, args ...any)
}

// ProbeBuilder returns nil if the configuration leaves nothing to try. It need
// not check the Config's Err unless it starts something.
type ProbeBuilder func(Config, *service.Resources) (Probe, error)

var (
	probes   = map[[2]string]ProbeBuilder{}
	reachers = map[string]func(Config, *service.Resources) (Reacher, error){}
)

// RegisterProcessorProbe gives a processor its Probe.
func RegisterProcessorProbe(name string, build ProbeBuilder) {
	probes[[2]string{"processor", name}] = build
}

// RegisterOutputProbe gives an output its Probe.
func RegisterOutputProbe(name string, build func(Config, *service.Resources) (Reacher, error)) {
	reachers[name] = build
	probes[[2]string{"output", name}] = func(c Config, res *service.Resources) (Probe, error) { return build(c, res) }
}

// ProbeOf returns a component's ProbeBuilder, or nil.
func ProbeOf(componentType, name string) ProbeBuilder { return probes[[2]string{componentType, name}] }
