//go:build unix

package ems

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/sys/unix"

	"github.com/nekton/nekton/internal/client/ems"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// reachTimeout stands in for the output's timeout, which allows for a large upload.
const reachTimeout = 10 * time.Second

func init() {
	plugin.RegisterOutputProbe("ems", func(c plugin.Config, res *service.Resources) (plugin.Reacher, error) {
		built, err := newSink(c, res)
		if err != nil {
			return nil, err
		}
		built.(*sink).tables.showsNames = true
		return probe{built.(*sink)}, nil
	})
}

type probe struct{ *sink }

func (p probe) Preview(rec *record.Record) (string, error) {
	if rec.IsTombstone() {
		return "nowhere, since EMS cannot delete", nil
	}
	to, err := p.destinationOf(rec)
	if err != nil {
		return "", err
	}
	w := &write{batchWrite: &batchWrite{sink: p.sink, row: p.schemas.NewRow()}, table: p.tables.get(to)}
	layout, err := w.read(rec)
	if err != nil {
		return "", err
	}
	var needed parquet.Union
	needed.Add(layout, 1)
	return fmt.Sprintf("table %s, columns %s", to.table, listColumns(w.table.layoutFor(&needed), "", w.row.Declares).Text), nil
}

func (p probe) Try(ctx context.Context, findings plugin.Findings) {
	if err := p.Reach(ctx); err != nil {
		findings.Failed(err)
	} else {
		findings.Passed("%s accepts a connection", p.api.Endpoint.Host)
	}
	if p.api.OAuth != nil {
		if _, err := p.uploader.client.Authorization(ctx); err != nil {
			findings.Failed(err)
		} else {
			findings.Passed("oauth.token_url gives a token")
		}
	}
	for _, t := range p.tables.all() {
		if layout := t.latest.Load(); layout != nil {
			findings.Passed("%s", t.describe(layout))
		}
	}
	if !p.storage.inMemory {
		if err := checkWritable(p.storage.folder()); err != nil {
			findings.Failed(storageFailure(err))
		} else {
			findings.Passed("files can be built in %s", p.storage.folder())
		}
	}
	findings.Unchecked("the key, the data pool and the table's columns, which only an upload would show")
}

// describe lists the columns that the table's records have had.
func (t *table) describe(layout *parquet.Layout) string {
	var columns []string
	for column := range layout.Columns() {
		columns = append(columns, fmt.Sprintf("%.100s %s", column.Name, column.Type()))
	}
	key := "no key"
	if len(t.target.PrimaryKeys) > 0 {
		key = fmt.Sprintf("key %s, ordered by %s", strings.Join(t.target.PrimaryKeys, ", "), t.target.OrderColumn)
	}
	return fmt.Sprintf("table %s, %s: %s", t.target.Table, key, strings.Join(columns, ", "))
}

func (p probe) Reach(ctx context.Context) error {
	api := p.api
	api.Timeout = min(api.Timeout, reachTimeout)
	return ems.New(api).Reach(ctx)
}

// checkWritable asks about a folder or, if it is yet to be made, the one above it.
func checkWritable(dir string) error {
	info, err := os.Stat(dir)
	switch parent := filepath.Dir(dir); {
	case errors.Is(err, fs.ErrNotExist) && parent != dir:
		return checkWritable(parent)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	}
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}
