package sql

import (
	"context"
	"fmt"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/database"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// probe reads records as the output does, and has the server plan their statements.
// It runs none, since even a rollback would fire triggers and use up serial numbers.
type probe struct {
	*reader
	planned []string
	// trouble is the first failure that was not a record's.
	trouble error
	// used has a change for each table that the previews would write.
	used []change
}

func newProbe(c plugin.Config, res *service.Resources) (plugin.Reacher, error) {
	p := &probe{reader: newReader(&sink{config: readConfig(c), log: res.Logger()}, false)}
	p.reader.planned = func(what string) {
		if !slices.Contains(p.planned, what) {
			p.planned = append(p.planned, what)
		}
	}
	return p, c.Err()
}

func (p *probe) Preview(r *record.Record) (string, error) {
	table, err := p.table.Text(r)
	if err != nil {
		return "", err
	}
	place := fmt.Sprintf("table %.200q", table)
	if p.trouble != nil {
		return place, nil //nolint:nilerr // Try reports it, once and not for each record
	}
	c, err := p.read(context.Background(), table, r)
	if err == nil && c.row != nil {
		err = p.tryChange(c)
	}
	switch kind := fault.KindOf(err); {
	case kind == fault.KindTransient, kind == fault.KindFatal:
		p.trouble = err
		return place, nil
	case err != nil:
		return "", err
	case r.IsTombstone():
		return "a delete from " + place, nil
	case c.row == nil:
		return "the new " + place, nil
	case len(c.key) == 0:
		return "a new row of " + place, nil
	}
	return "an upsert into " + place + " by " + c.table.Names(c.key), nil
}

func (p *probe) tryChange(c change) error {
	for i, column := range c.table.Columns {
		if column.NotNull && c.row[i].Set && c.row[i].Data == nil {
			return fmt.Errorf("table %s: column %q must not be null", c.table.Name, column.Name)
		}
	}
	if !slices.ContainsFunc(p.used, func(other change) bool { return other.table == c.table }) {
		p.used = append(p.used, c)
	}
	statement := c.statement()
	return p.client.Try(context.Background(), &statement)
}

func (p *probe) Try(ctx context.Context, findings plugin.Findings) {
	if err := p.Reach(ctx); err != nil {
		findings.Failed(err)
		return
	}
	findings.Passed("the database answers, and is not read-only")
	if text, static := p.table.Static(); static && p.trouble == nil && len(p.used)+len(p.planned) == 0 {
		p.trouble = p.useWithoutRecords(ctx, text)
	}
	if p.trouble != nil {
		findings.Failed(p.trouble)
		return
	}
	for _, c := range p.used {
		p.tryRights(ctx, c, findings)
	}
	for _, what := range p.planned {
		findings.Unchecked("the right to create %s, as a run would", what)
	}
	if len(p.used)+len(p.planned) == 0 {
		findings.Unchecked("the tables, since no record has named one")
	}
	findings.Unchecked("unique, check and foreign key constraints, and triggers, which only a write would show")
}

func (p *probe) useWithoutRecords(ctx context.Context, text string) error {
	t, err := p.target(ctx, text)
	switch {
	case err != nil:
		return err
	case t.table == nil:
		p.planned = append(p.planned, "table "+t.name.String())
		return nil
	}
	c := change{table: t.table, key: t.primaryKey(), row: make(database.Row, len(t.table.Columns))}
	if len(p.primaryKeys) > 0 {
		if c.key, err = p.keyNamed(t, p.primaryKeys); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	for i, column := range t.table.Columns {
		c.row[i].Set = !column.Generated && (!column.HasDefault || len(t.table.Columns) == 1 || slices.Contains(c.key, i))
	}
	p.used = append(p.used, c)
	return nil
}

// tryRights tries both an upsert and a delete, whichever the sample happened to have.
func (p *probe) tryRights(ctx context.Context, c change, findings plugin.Findings) {
	statement := c.statement()
	statement.Delete, statement.Rows[0] = false, make(database.Row, len(c.row))
	for i, value := range c.row {
		statement.Rows[0][i].Set = value.Set
	}
	if err := p.client.Try(ctx, &statement); err != nil {
		findings.Failed(err)
		return
	}
	if len(c.key) == 0 {
		findings.Warn("table %s has no key, so rows are appended, and one that is delivered again is stored twice", c.table.Name)
		return
	}
	findings.Passed("table %s takes upserts by %s", c.table.Name, c.table.Names(c.key))
	statement.Delete = true
	if err := p.client.Try(ctx, &statement); err != nil {
		findings.Warn("a tombstone would stop the pipeline: %v", err)
	}
}

func (p *probe) Reach(ctx context.Context) error { return p.client.Ping(ctx) }
