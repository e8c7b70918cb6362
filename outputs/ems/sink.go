package ems

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/sync/semaphore"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
)

type sink struct {
	config
	schemas   *parquet.Types
	tables    *tables
	clock     offsetClock
	wideFiles *semaphore.Weighted // by their columns
	uploader  *uploader
	log       *service.Logger
}

func newSink(c plugin.Config, res *service.Resources) (plugin.Sink, error) {
	conf := readConfig(c)
	conf.api.TLS = c.HTTPS("tls") // reads files, so lint leaves it out
	if err := c.Err(); err != nil {
		return nil, err
	}
	conf.api.ClientID = cmp.Or(conf.api.ClientID, strings.TrimSpace("nekton "+res.EngineVersion()))
	conf.storage.keepAs = res.Label()
	return &sink{
		config:    conf,
		schemas:   parquet.NewTypes(conf.types),
		tables:    newTables(&conf, res.Logger()),
		wideFiles: semaphore.NewWeighted(parquet.MaxColumns),
		uploader:  newUploader(conf, res),
		log:       res.Logger(),
	}, nil
}

// Connect tries the temporary folder. EMS has no request that changes nothing.
func (s *sink) Connect(context.Context) error {
	probe, err := s.storage.open()
	if err != nil {
		return storageFailure(err)
	}
	return probe.Close()
}

func storageFailure(err error) error {
	return fault.Fatal(fmt.Errorf("cannot build a file; check tmp_dir, or set in_memory: %w", err))
}

func (s *sink) Close(context.Context) error {
	s.uploader.client.Close()
	return nil
}
