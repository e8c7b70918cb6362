package schema

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterProcessorProbe("schema_decode", func(c plugin.Config, _ *service.Resources) (plugin.Probe, error) {
		if d := newDecoder(c); d.client != nil {
			return registryProbe{d.connection}, nil
		}
		return nil, nil
	})
	plugin.RegisterProcessorProbe("schema_encode", func(c plugin.Config, _ *service.Resources) (plugin.Probe, error) {
		p := &encoderProbe{encoder: newEncoder(c)}
		if p.avro == nil {
			return nil, nil
		}
		p.writers = schema.NewCache(p.dryRunWriter)
		return p, nil
	})
}

type registryProbe struct{ connection }

func (p registryProbe) Try(ctx context.Context, findings plugin.Findings) {
	if err := p.client.Reach(ctx); err != nil {
		findings.Failed(err)
		return
	}
	findings.Passed("the registry answers")
}

// encoderProbe is an encoder that registers nothing.
type encoderProbe struct {
	*encoder
	findings plugin.Findings
}

func (p *encoderProbe) Try(ctx context.Context, findings plugin.Findings) {
	p.findings = findings
	registryProbe{p.connection}.Try(ctx, findings)
}

func (p *encoderProbe) dryRunWriter(s *schema.Schema) writer {
	codec, err := avro.Derive(s)
	return func(ctx context.Context, subject string, doc []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		data, registered, err := p.avro.DryRun(ctx, subject, codec, doc)
		if err == nil && !registered {
			p.findings.Unchecked("the permission to register a new schema under subject %q, as a run would", subject)
		}
		return data, err
	}
}
