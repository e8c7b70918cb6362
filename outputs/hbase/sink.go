package hbase

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/sync/errgroup"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

// parallelTables is how many of one batch's tables are written at once.
const parallelTables = 8

// cluster is all that the output needs of an HBase client.
type cluster interface {
	Probe(ctx context.Context, table hbase.Table) error
	CheckTable(ctx context.Context, table hbase.Table, family string) error
	EnsureTable(ctx context.Context, table hbase.Table, family string) error
	Increment(ctx context.Context, table hbase.Table, row, family, qualifier string) (hbase.Counter, error)
	Apply(ctx context.Context, table hbase.Table, family string, mutations []hbase.Mutation) (unconfirmed []hbase.Mutation, err error)
	User() string
	Close()
}

type sink struct {
	*config
	client    cluster
	mergers   sync.Pool
	clocks    *clocks
	seen      sync.Map // the tables that have been found to exist
	retrier   *plugin.Retrier
	roundTime *service.MetricTimer
}

func newSink(c plugin.Config, res *service.Resources) (plugin.Sink, error) {
	conf := readConfig(c)
	conf.cluster.Created = func(what string) { res.Logger().Infof("Created %s", what) }
	client, known := hbase.New(conf.cluster), newLayouts(conf)
	return &sink{
		config:    conf,
		client:    client,
		mergers:   sync.Pool{New: func() any { return newRowMerger(conf, known) }},
		clocks:    newClocks(client, conf.clockTable),
		retrier:   plugin.NewRetrier(res, plugin.Forever),
		roundTime: res.Metrics().NewTimer("nekton_hbase_write_ns"),
	}, nil
}

// Connect finds the cluster and reads from it, and writes nothing.
func (s *sink) Connect(ctx context.Context) error {
	return classified(s.client.Probe(ctx, s.clockTable))
}

func (s *sink) Close(context.Context) error {
	s.client.Close()
	return nil
}

func (s *sink) Write(ctx context.Context, batch *plugin.Batch) error {
	m := s.mergers.Get().(*rowMerger)
	defer s.mergers.Put(m)
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(parallelTables)
	arrival := s.clocks.begun.Load()
	m.merge(batch, func(table hbase.Table) {
		writes.Go(func() error { // the round trip overlaps the rest of the merge
			_, _ = s.clocks.of(table).after(ctx, arrival) // writeTable finds the result, or asks again
			return nil
		})
	})
	if batch.FailSiblings() { // or a key change would delete one row without writing the other
		m.merge(batch, nil)
	}
	for _, changes := range m.tables {
		writes.Go(func() error { return s.writeTable(ctx, changes, arrival) })
	}
	return writes.Wait()
}

func (s *sink) writeTable(ctx context.Context, changes *tableChanges, arrival int64) error {
	table := changes.table
	if changes.declared {
		err := s.persist(ctx, table, s.family, true, func() error { return s.client.CheckTable(ctx, table, s.family) })
		if err != nil {
			return err
		}
	}
	if len(changes.rows) == 0 {
		return nil
	}

	var timestamp int64
	err := s.persist(ctx, s.clockTable, clockFamily, true, func() (err error) {
		timestamp, err = s.clocks.of(table).after(ctx, arrival)
		return err
	})
	if err != nil {
		return err
	}
	// Retries keep the timestamp, so neither their order nor repeats matter.
	left := changes.mutations(timestamp)
	for len(left) > 0 && err == nil {
		err = s.persist(ctx, table, s.family, s.createMissing, func() (err error) {
			start, before := time.Now(), len(left)
			left, err = s.client.Apply(ctx, table, s.family, left)
			s.roundTime.Timing(time.Since(start).Nanoseconds())
			if hbase.Throttled(err) && len(left) < before {
				return nil // so that the backoff starts afresh, or it would use little of the quota
			}
			return err
		})
	}
	return err
}

// persist repeats an attempt on a table until it succeeds or never can. A missing
// table is created if it may be. One that was there before is first waited for,
// since its owner may be truncating or replacing it.
func (s *sink) persist(ctx context.Context, table hbase.Table, family string, mayCreate bool, attempt func() error) error {
	var missingSince time.Time
	return s.retrier.Do(ctx, func() error {
		err := plugin.Await(ctx, func(func()) error { return attempt() })
		missing := errors.Is(err, hbase.ErrNoTable)
		if !missing {
			missingSince = time.Time{}
		} else if missingSince.IsZero() {
			missingSince = time.Now()
		}
		switch _, seen := s.seen.Load(table); {
		case !missing:
		case seen && time.Since(missingSince) < s.missingWait:
			return fault.Transient(fmt.Errorf("table %s has vanished; waiting up to %s (missing_table_wait) for it to come back", table, s.missingWait))
		case !mayCreate:
			return fault.Fatal(fmt.Errorf("table %s does not exist; create it, send its DDL first, or set create_missing_tables", table))
		default:
			if err = s.client.EnsureTable(ctx, table, family); err == nil {
				err = attempt()
			}
		}
		if err == nil || errors.Is(err, hbase.ErrDisabled) { // a truncation begins with that
			s.seen.LoadOrStore(table, true)
		}
		if err == nil {
			return nil
		}
		return classified(fmt.Errorf("table %s, family %s, user %s: %w", table, family, s.client.User(), err))
	})
}

// classified never blames a record: those were checked before anything was sent.
func classified(err error) error {
	switch {
	case err == nil:
		return nil
	case hbase.Permanent(err):
		return fault.Fatal(err)
	}
	return fault.Transient(err)
}
