// Package dryrun runs records through a pipeline without writing or committing anything.
package dryrun

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// standInName is the processor and the output that replace those which write.
// Its configuration is an index into the sandbox's parts.
const standInName = "nekton_check"

// metaPing marks a record that is dropped at once. Its answer shows that the stream has started.
const metaPing = record.OwnPrefix + "ping"

// Sandbox is the pipeline as Benthos will run it, with stand-ins for all that writes.
type Sandbox struct {
	setup   *pipeline.Setup
	timeout time.Duration // for one component or one record
	about   func(subject string) plugin.Findings
	parts   []*part
	// sources holds each outermost component's YAML.
	sources map[*pipeline.Component]string

	mu    sync.Mutex
	trace *Trace // of the record on its way
}

// part is a component that is probed, replaced or both.
type part struct {
	*pipeline.Component
	findings plugin.Findings
	probe    plugin.Probe // nil if there is none
	fault    error        // why an output's probe could not be built
}

// Prepare tries the processors' probes, and tells about of what it finds. Unless
// something has failed, records can then run. The caller must close the Sandbox.
func Prepare(ctx context.Context, setup *pipeline.Setup, inputs []pipeline.Input, timeout time.Duration, about func(subject string) plugin.Findings) *Sandbox {
	s := &Sandbox{setup: setup, timeout: timeout, about: about, sources: map[*pipeline.Component]string{}}
	var components []*pipeline.Component
	for _, input := range inputs {
		components = append(components, input.Processors...)
	}
	components = slices.Concat(components, setup.Main.Section("pipeline"), setup.Main.Section("output"), s.resources())
	for _, c := range components {
		if _, done := s.sources[c]; done {
			continue
		}
		var err error
		if s.sources[c], err = c.Render(func(c *pipeline.Component) (pipeline.Replacement, bool) { return s.substitute(ctx, c) }); err != nil {
			about(c.String()).Failed(err)
		}
	}
	return s
}

func (s *Sandbox) resources() []*pipeline.Component {
	caches := slices.DeleteFunc(s.setup.Declared("cache"), func(c *pipeline.Component) bool { return !isHarmless(c, s.setup) })
	return slices.Concat(caches, s.setup.Declared("rate_limit"), s.setup.Declared("processor"), s.setup.Declared("output"))
}

// substitute decides whether a component runs as it is.
func (s *Sandbox) substitute(ctx context.Context, c *pipeline.Component) (standIn pipeline.Replacement, replaced bool) {
	_, ours := c.Ours()
	if !ours && isHarmless(c, s.setup) {
		return pipeline.Contain(c, "")
	}
	p := &part{Component: c, findings: s.about(c.String())}
	standIn = pipeline.Replacement{Name: standInName, Config: strconv.Itoa(len(s.parts))}
	s.parts = append(s.parts, p)
	if ours {
		p.probe, p.fault = s.buildProbe(p)
	}
	switch {
	case c.Type == "output":
		return standIn, true
	case !ours:
		p.findings.Unchecked("this processor and what follows it, since it may have effects outside nekton")
		return standIn, true
	}
	s.try(ctx, p)
	_, replaced = p.probe.(plugin.Processor)
	return standIn, replaced
}

// hidesProcessors reports whether an output has processors that its stand-in does not run,
// as in its batching or behind a template.
func (p *part) hidesProcessors() (found bool) {
	inside := slices.DeleteFunc(slices.Clone(p.Children), func(c *pipeline.Component) bool { return strings.HasPrefix(c.Path, p.Path+".processors.") })
	if p.Expansion != nil {
		inside = append(inside, p.Expansion)
	}
	pipeline.Walk(inside, func(c *pipeline.Component) {
		found = found || c.Type == "processor" || c.Name == "resource" || c.IsTemplate() && c.Expansion == nil
	})
	return found || p.IsTemplate() && p.Expansion == nil
}

func (s *Sandbox) buildProbe(p *part) (plugin.Probe, error) {
	build := plugin.ProbeOf(p.Type, p.Name)
	if build == nil {
		return nil, nil
	}
	parsed, err := p.Parsed()
	if err != nil {
		return nil, err
	}
	log := slog.New(warningLog(func(text string) { s.note(func(t *Trace) { t.Warnings = append(t.Warnings, text) }) }))
	config := plugin.NewConfig(parsed)
	probe, err := build(config, service.MockResources(service.MockResourcesOptUseLogger(service.NewLoggerFromSlog(log))))
	if err = cmp.Or(config.Err(), err); err != nil {
		return nil, err
	}
	return probe, nil
}

func (s *Sandbox) try(ctx context.Context, p *part) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if p.fault != nil {
		p.findings.Failed(p.fault)
	} else if p.probe != nil {
		p.probe.Try(ctx, p.findings)
	}
}

// TryOutputs contacts the sinks, for the records that have been sent.
func (s *Sandbox) TryOutputs(ctx context.Context) {
	for _, p := range s.parts {
		switch {
		case p.Type != "output", p.Name == "drop":
		case p.probe == nil && p.fault == nil:
			p.findings.Unchecked("the output, which has no way to be tried without writing")
		default:
			s.try(ctx, p)
		}
	}
}

// Close closes the probes.
func (s *Sandbox) Close(ctx context.Context) {
	for _, p := range s.parts {
		if p.probe != nil {
			_ = p.probe.Close(ctx) // nothing waits to be flushed
		}
	}
}

// sendFunc sends a record through a stream, and returns the answer.
type sendFunc = func(context.Context, *record.Record) error

// build returns the stream behind one input, and what sends a record through it.
func (s *Sandbox) build(input pipeline.Input) (*service.Stream, sendFunc, error) {
	env := harmlessEnvironment()
	if err := errors.Join(s.registerStandIns(env), plugin.ContainFailures(env)); err != nil {
		return nil, nil, err
	}
	builder := env.NewStreamBuilder()
	builder.DisableLinting()               // done already, with the right line numbers
	builder.SetHTTPMux(http.NewServeMux()) // in place of a listening server
	builder.SetLogger(slog.New(warningLog(func(text string) { s.note(func(t *Trace) { t.lastLog = text }) })))
	builder.SetThreads(1)
	send, err := plugin.AddProducer(builder)
	problems := []error{err, builder.AddProcessorYAML("mapping: root = if @" + metaPing + " == true { deleted() }")}
	for _, c := range slices.Concat(input.Processors, s.setup.Main.Section("pipeline")) {
		problems = append(problems, builder.AddProcessorYAML(s.sources[c]))
	}
	for _, c := range s.setup.Main.Section("output") {
		problems = append(problems, builder.AddOutputYAML(s.sources[c]))
	}
	for _, c := range s.resources() {
		problems = append(problems, builder.AddResourcesYAML(asResource(c.Type, s.sources[c])))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, nil, err
	}
	stream, err := builder.Build()
	return stream, send, err
}

func asResource(componentType, source string) string {
	return componentType + "_resources:\n  -\n    " + strings.ReplaceAll(strings.TrimSuffix(source, "\n"), "\n", "\n    ") + "\n"
}
