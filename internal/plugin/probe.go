package plugin

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"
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

// Previewer says where an output would put a message, or why it would refuse it.
type Previewer interface {
	Preview(msg *service.Message) (place string, err error)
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

var probes = map[[2]string]ProbeBuilder{}

// RegisterProbe gives a processor or an output its Probe.
func RegisterProbe(componentType, name string, build ProbeBuilder) {
	probes[[2]string{componentType, name}] = build
}

// ProbeOf returns what RegisterProbe was given, or nil.
func ProbeOf(componentType, name string) ProbeBuilder { return probes[[2]string{componentType, name}] }
