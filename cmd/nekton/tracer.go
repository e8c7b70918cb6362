package main

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Benthos starts a span for each message in each component, even with tracing
// off, and its own "none" tracer allocates a context every time.
func init() {
	spec := service.NewConfigSpec().Stable().Summary("Traces nothing.").Field(service.NewObjectField("").Default(map[string]any{}))
	service.MustRegisterOtelTracerProvider("none", spec, func(*service.ParsedConfig) (trace.TracerProvider, error) {
		return untraced{}, nil
	})
}

type untraced struct{ noop.TracerProvider }

func (untraced) Tracer(string, ...trace.TracerOption) trace.Tracer { return idleTracer{} }

type idleTracer struct{ noop.Tracer }

var idleSpan trace.Span = noop.Span{}

func (idleTracer) Start(ctx context.Context, _ string, _ ...trace.SpanStartOption) (context.Context, trace.Span) {
	return ctx, idleSpan
}
