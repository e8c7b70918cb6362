package qlikdecode

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterProcessorProbe("qlik_decode", func(c plugin.Config, res *service.Resources) (plugin.Probe, error) {
		return probe{newDecoder(readConfig(c), res.Logger())}, nil
	})
}

// probe is no Processor, so that the check runs the real one.
type probe struct{ decoder *decoder }

func (p probe) Close(ctx context.Context) error { return p.decoder.Close(ctx) }

func (p probe) Try(ctx context.Context, findings plugin.Findings) {
	d := p.decoder
	if d.registry != nil {
		if err := d.registry.Reach(ctx); err != nil {
			findings.Failed(err)
			return
		}
		findings.Passed("the registry answers")
	}
	if d.follower == nil {
		findings.Unchecked("the list of tables, since there is no metadata.topic")
		return
	}
	if err := d.follower.catchUp(ctx, time.Now()); err != nil {
		findings.Failed(err)
		return
	}
	d.follower.client.ReportIdentity(findings)
	if err := d.follower.lastIgnored(); err != nil {
		findings.Warn("metadata topic %q has a message that is ignored, at %v", d.topic, err)
	}
	tables := d.catalog.latest()
	if len(tables) == 0 {
		findings.Warn("metadata topic %q describes no table, so every record will wait", d.topic)
	}
	for _, t := range tables {
		columns := make([]string, len(t.Row.Fields))
		for i, c := range t.Row.Fields {
			columns[i] = c.Name + " " + typeName(c.Schema)
		}
		findings.Passed("table %s, version %d, key %s: %s", t.QualifiedName(), t.Version, cmp.Or(strings.Join(t.Keys, ", "), "(none)"), strings.Join(columns, ", "))
	}
}

func typeName(s *schema.Schema) string {
	switch {
	case s.IsVariableDecimal():
		return string(schema.Decimal)
	case s.Kind == schema.Decimal:
		return fmt.Sprintf("%s(%d,%d)", s.Kind, s.Precision, s.Scale)
	}
	return string(s.Kind)
}
