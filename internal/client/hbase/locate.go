package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// metaRows is how many regions one lookup reads. That gets past the parents of
// splits, which stay listed for a while, and saves looking up the neighbours.
const metaRows = 32

var errInTransition = errors.New("a region is between servers")

// Probe checks that the cluster can be found and accepts this client, by looking
// a table up. The table need not exist, and nothing is written.
func (c *Client) Probe(ctx context.Context, table Table) error {
	_, err := c.scanMeta(ctx, table, nil)
	return err
}

func (c *Client) locate(ctx context.Context, table Table, row []byte) (*region, error) {
	if r := c.regions.find(table, row); r != nil {
		return r, nil
	}
	cells, err := c.scanMeta(ctx, table, row)
	if err != nil {
		return nil, err
	}
	if len(cells) == 0 {
		return nil, ErrNoTable
	}
	var found *region
	for _, r := range servedRegions(cells) {
		c.regions.add(table, r)
		if found == nil && r.holds(row) {
			found = r
		}
	}
	if found == nil {
		return nil, errInTransition
	}
	return found, nil
}

// scanMeta reads backwards from the last region that could hold row. A row of
// hbase:meta is named table,start key,creation time.
func (c *Client) scanMeta(ctx context.Context, table Table, row []byte) ([]wire.Cell, error) {
	const afterAnyTime = ",99999999999999"
	prefix := table.String() + ","
	// Shorten the key so that the row to look up fits HBase's limit. No region's start key
	// can be longer, since its own row in hbase:meta must fit too.
	row = row[:min(len(row), wire.MaxRowBytes-len(prefix)-len(afterAnyTime))]
	columns := wire.Message{}.AddString(wire.ColumnFamily, "info").
		AddString(wire.ColumnQualifier, "regioninfo").AddString(wire.ColumnQualifier, "server")
	scan := wire.Message{}.Add(wire.ScanColumn, columns).AddTrue(wire.ScanReversed).
		AddString(wire.ScanStart, prefix+string(row)+afterAnyTime).AddString(wire.ScanStop, prefix+",")
	response, err := c.ask(ctx, c.meta, "Scan", wire.Message{}.Add(wire.ScanRequestRegion, specifier([]byte(wire.MetaRegion))).
		Add(wire.ScanRequestScan, scan).AddUint(wire.ScanRequestRows, metaRows).AddTrue(wire.ScanRequestClose))
	if err != nil {
		return nil, err
	}
	cells, err := wire.ParseCells(response.Cells)
	if err != nil {
		return nil, fmt.Errorf("hbase:meta: %w", err)
	}
	return cells, nil
}

// servedRegions reads rows of hbase:meta, whose cells are sorted by qualifier.
func servedRegions(cells []wire.Cell) (regions []*region) {
	for i := 1; i < len(cells); i++ {
		described, placed := cells[i-1], cells[i]
		data, ok := bytes.CutPrefix(described.Value, []byte(wire.Magic))
		info := wire.Message(data)
		colon := bytes.LastIndexByte(placed.Value, ':')
		if !ok || colon < 0 || string(placed.Qualifier) != "server" || !bytes.Equal(described.Row, placed.Row) ||
			info.Bool(wire.RegionSplit) || info.Bool(wire.RegionOffline) {
			continue
		}
		host, port := strings.Trim(string(placed.Value[:colon]), "[]"), string(placed.Value[colon+1:])
		regions = append(regions, &region{
			name: described.Row, start: info.Get(wire.RegionStart), end: info.Get(wire.RegionEnd), server: net.JoinHostPort(host, port),
		})
	}
	return regions
}
