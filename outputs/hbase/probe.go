package hbase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() {
	plugin.RegisterOutputProbe("hbase", func(c plugin.Config, _ *service.Resources) (plugin.Reacher, error) {
		conf := readConfig(c)
		if err := c.Err(); err != nil {
			return nil, err
		}
		return &probe{
			config: conf, client: hbase.New(conf.cluster), layouts: newLayouts(conf),
			tables: []hbase.Table{conf.clockTable}, declared: map[hbase.Table]bool{conf.clockTable: true},
		}, nil
	})
}

type probe struct {
	*config
	client  *hbase.Client
	layouts *layouts
	// The tables that the previews would use, and those that they would create.
	tables   []hbase.Table
	declared map[hbase.Table]bool
}

func (p *probe) Preview(rec *record.Record) (string, error) {
	if rec.IsTombstone() {
		return "nowhere, since it is a tombstone", nil
	}
	m := newRowMerger(p.config, p.layouts)
	if err := m.add(rec.JSON()); err != nil {
		return "", err
	}
	var places []string
	for _, changes := range m.tables {
		if !slices.Contains(p.tables, changes.table) {
			p.tables = append(p.tables, changes.table)
		}
		p.declared[changes.table] = p.declared[changes.table] || changes.declared
		places = append(places, "table "+changes.table.String())
		for _, row := range changes.rows {
			verb := "put"
			if row.wiped {
				verb = "delete"
			}
			places = append(places, fmt.Sprintf("%s row %q", verb, row.key))
		}
	}
	return strings.Join(places, ", "), nil
}

func (p *probe) Try(ctx context.Context, findings plugin.Findings) {
	if err := p.Reach(ctx); err != nil {
		findings.Failed(err)
		return
	}
	findings.Passed("the cluster answers")
	p.reportIdentity(findings)
	for _, table := range p.tables {
		p.tryTable(ctx, table, findings)
	}
	findings.Unchecked("the permission to write, and throttles on writes, which only a write would show")
}

func (p *probe) reportIdentity(findings plugin.Findings) {
	switch certificate := p.cluster.TLS.Presented(); {
	case p.cluster.Kerberos != nil:
		findings.Passed("authenticated as %s, with Kerberos and the protection %s", p.client.User(), p.client.Protection())
	case certificate != "":
		findings.Passed("authenticated as %s, with a client certificate, and acting as the user %s", certificate, p.client.User())
	default:
		findings.Passed("acting as the user %s, with simple authentication", p.client.User())
	}
}

func (p *probe) tryTable(ctx context.Context, table hbase.Table, findings plugin.Findings) {
	family := p.family
	if table == p.clockTable {
		family = clockFamily
	}
	switch err := p.client.Inspect(ctx, table, family); {
	case err == nil:
		findings.Passed("table %s exists, with the family %s", table, family)
	case hbase.Throttled(err): // which passes by itself
		findings.Warn("table %s: %v", table, err)
	case !errors.Is(err, hbase.ErrNoTable):
		findings.Failed(fmt.Errorf("table %s: %w", table, err))
	case p.createMissing || p.declared[table]:
		findings.Unchecked("the permission to create table %s, as a run would", table)
	default:
		findings.Failed(fmt.Errorf("table %s does not exist, and create_missing_tables is false", table))
	}
	switch over, err := p.client.OverSpaceQuota(ctx, table); {
	case over:
		findings.Failed(fmt.Errorf("table %s: over quota; it or its namespace has used up its space", table))
	case err != nil:
		findings.Unchecked("the space quota of table %s: %v", table, err)
	}
}

func (p *probe) Reach(ctx context.Context) error { return p.client.Probe(ctx, p.clockTable) }

func (p *probe) Close(context.Context) error {
	p.client.Close()
	return nil
}
