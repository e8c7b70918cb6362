package hbase

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nekton/nekton/internal/client/hbase"
)

// The clock table has a row for each table, with this one cell.
const (
	clockFamily    = "c"
	clockQualifier = "ticks"
)

// The pause of a clock that is ahead, for each tick that all writers have taken
// since this one's last. Together they then take one every two milliseconds.
const (
	pausePerTick = 2 * time.Millisecond
	maxPause     = 100 * time.Millisecond
)

type clocks struct {
	client  cluster
	home    hbase.Table
	begun   atomic.Int64 // how many ticks have begun, on all clocks
	mu      sync.Mutex
	byTable map[hbase.Table]*clock
}

func newClocks(client cluster, home hbase.Table) *clocks {
	return &clocks{client: client, home: home, byTable: map[hbase.Table]*clock{}}
}

func (cs *clocks) of(table hbase.Table) *clock {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.byTable[table] == nil {
		cs.byTable[table] = &clock{begun: &cs.begun, turn: make(chan struct{}, 1), tick: func(ctx context.Context) (hbase.Counter, error) {
			return cs.client.Increment(ctx, cs.home, table.String(), clockFamily, clockQualifier)
		}}
	}
	return cs.byTable[table]
}

// clock draws a table's timestamps from HBase, which stamps an incremented cell
// later than it was before. So they rise across restarts, writers and servers,
// whatever their own clocks say.
type clock struct {
	tick  func(context.Context) (hbase.Counter, error)
	begun *atomic.Int64

	turn      chan struct{} // a lock on what follows
	last      hbase.Counter
	lastBegun int64 // the number of the tick that gave last
	notBefore time.Time
}

// after returns a timestamp above any that was in use when a batch arrived, given
// how many ticks had begun by then. Batches that wait together share one: they
// come from different partitions.
func (c *clock) after(ctx context.Context, arrival int64) (int64, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if c.lastBegun > arrival {
		return c.last.Timestamp, nil
	}

	time.Sleep(time.Until(c.notBefore))
	number := c.begun.Add(1)
	now, err := c.tick(ctx)
	if err != nil {
		return 0, err
	}
	// If the timestamp rose by just one for each tick, the server's time is not
	// ahead of it. Over 1,000 ticks a second would carry it into the future.
	if ticks := now.Value - c.last.Value; ticks == now.Timestamp-c.last.Timestamp {
		c.notBefore = time.Now().Add(min(time.Duration(ticks)*pausePerTick, maxPause))
	}
	c.last, c.lastBegun = now, number
	return now.Timestamp, nil
}
