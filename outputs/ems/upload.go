package ems

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/ems"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
)

// uploader applies error_policy to uploads, for all partitions.
type uploader struct {
	client       *ems.Client
	policy       errorPolicy
	batchTimeout time.Duration
	retrier      *plugin.Retrier

	files, rows, bytes *service.MetricCounter
	latency            *service.MetricTimer

	mu        sync.Mutex
	notBefore time.Time // from Retry-After
}

func newUploader(conf config, res *service.Resources) *uploader {
	metrics := res.Metrics()
	return &uploader{
		client: ems.New(conf.api), policy: conf.policy, batchTimeout: conf.batchTimeout, retrier: plugin.NewRetrier(res, conf.backoff),
		files:   metrics.NewCounter("nekton_ems_uploaded_files"),
		rows:    metrics.NewCounter("nekton_ems_uploaded_rows"),
		bytes:   metrics.NewCounter("nekton_ems_uploaded_bytes"),
		latency: metrics.NewTimer("nekton_ems_upload_ns"),
	}
}

// send uploads a file by its batch's deadline, which a pause moves. The error
// is a bad record under continue, transient if ctx ended, and otherwise fatal.
func (u *uploader) send(ctx context.Context, deadline *time.Time, f *file) error {
	retrying := false
	err := u.retrier.Do(ctx, func() error {
		if paused := u.awaitRetryAfter(ctx); paused || retrying {
			*deadline = time.Now().Add(u.batchTimeout)
		}
		retrying = true
		return u.attempt(ctx, *deadline, f)
	})
	if err == nil {
		u.files.Incr(1)
		u.rows.Incr(int64(len(f.messages)))
		u.bytes.Incr(f.size)
	}
	return err
}

func (u *uploader) attempt(ctx context.Context, deadline time.Time, f *file) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	start := time.Now()
	err := plugin.Await(ctx, func(progress func()) error {
		return u.client.Upload(ctx, f.name(), io.NewSectionReader(watchedSpool{f.spool, progress}, 0, f.size))
	})
	u.latency.Timing(time.Since(start).Nanoseconds())
	if err == nil {
		return nil
	}
	if !time.Now().Before(deadline) {
		return fault.Fatal(fmt.Errorf("the batch was not uploaded within the batch_timeout of %s", u.batchTimeout))
	}
	failure, transient := errors.AsType[*fault.TransientError](err)
	if !transient {
		return err
	}
	u.holdBack(failure.RetryAfter)
	err = fmt.Errorf("uploading %s: %w", f.name(), err)
	switch u.policy {
	case policyRetry:
		return err
	case policyContinue:
		return fault.Bad(err)
	default:
		return fault.Fatal(fmt.Errorf("%w (error_policy is throw; retry would try again)", err))
	}
}

func (u *uploader) holdBack(wait time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if until := time.Now().Add(wait); until.After(u.notBefore) {
		u.notBefore = until
	}
}

func (u *uploader) awaitRetryAfter(ctx context.Context) (paused bool) {
	u.mu.Lock()
	wait := time.Until(u.notBefore)
	u.mu.Unlock()
	if wait <= 0 {
		return false
	}
	plugin.Sleep(ctx, wait)
	return true
}

// watchedSpool reports each read, which shows that EMS is still taking the file.
type watchedSpool struct {
	spool
	reading func()
}

func (w watchedSpool) ReadAt(p []byte, at int64) (int, error) {
	w.reading()
	return w.spool.ReadAt(p, at)
}
