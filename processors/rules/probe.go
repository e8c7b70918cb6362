package rules

import (
	"context"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

func init() {
	plugin.RegisterProcessorProbe("rules_transform", func(c plugin.Config, _ *service.Resources) (plugin.Probe, error) {
		if conf := readConfig(c); conf.origin != nil {
			return probe{conf}, nil
		}
		return nil, nil
	})
}

type probe struct{ config }

func (p probe) Try(ctx context.Context, findings plugin.Findings) {
	file, _, err := p.origin.fetch(ctx)
	if err != nil {
		findings.Failed(fmt.Errorf("loading rules from %s: %w", p.origin, err))
		return
	}
	p.dialect.Progress = printProgress
	set, err := p.dialect.Compile(file)
	if err != nil {
		findings.Failed(fmt.Errorf("the rules from %s: %w", p.origin, err))
		return
	}
	findings.Passed("the rules from %s compile (%d in all)", p.origin, len(set.Rules))
	if _, linted := p.origin.(*fileOrigin); !linted {
		for _, warning := range firstWarnings(set) {
			findings.Warn("%s", warning)
		}
	}
}

func (p probe) Close(context.Context) error {
	p.origin.close()
	return nil
}
