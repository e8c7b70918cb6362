//go:build unix

package ems

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
		return probe{built.(*sink)}, nil
	})
}

type probe struct{ *sink }

func (p probe) Preview(rec *record.Record) (string, error) {
	if rec.IsTombstone() {
		return "nowhere, since EMS cannot delete", nil
	}
	w := &write{sink: p.sink, row: p.schemas.NewRow()}
	layout, err := w.read(rec)
	if err != nil {
		return "", err
	}
	var needed parquet.Union
	needed.Add(layout, 1)
	return fmt.Sprintf("table %s, columns %s", p.api.Table, listColumns(p.table.layoutFor(&needed))), nil
}

func (p probe) Try(ctx context.Context, findings plugin.Findings) {
	if err := p.Reach(ctx); err != nil {
		findings.Failed(err)
	} else {
		findings.Passed("%s accepts a connection", p.api.Endpoint.Host)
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
