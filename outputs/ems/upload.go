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
	client        *ems.Client
	policy        errorPolicy
	manyTables    bool
	retryInterval time.Duration
	batchTimeout  time.Duration
	retrier       *plugin.Retrier

	files, rows, bytes *service.MetricCounter
	latency            *service.MetricTimer

	mu        sync.Mutex
	notBefore time.Time // from Retry-After
}

func newUploader(conf config, res *service.Resources) *uploader {
	metrics := res.Metrics()
	var labels []string
	if conf.manyTables {
		labels, conf.backoff.Attempts = []string{"table"}, 0
	}
	return &uploader{
		manyTables: conf.manyTables, retryInterval: conf.backoff.First,
		client: ems.New(conf.api), policy: conf.policy, batchTimeout: conf.batchTimeout, retrier: plugin.NewRetrier(res, conf.backoff),
		files:   metrics.NewCounter("nekton_ems_uploaded_files", labels...),
		rows:    metrics.NewCounter("nekton_ems_uploaded_rows", labels...),
		bytes:   metrics.NewCounter("nekton_ems_uploaded_bytes", labels...),
		latency: metrics.NewTimer("nekton_ems_upload_ns"),
	}
}

// send uploads a file by its batch's deadline, which a pause moves. The error
// is a bad record under continue, transient if ctx ended or one of many tables
// failed, and otherwise fatal.
func (u *uploader) send(ctx context.Context, deadline *time.Time, f *file) error {
	retrying := false
	err := u.retrier.Do(ctx, func() error {
		if paused := u.awaitRetryAfter(ctx); paused || retrying || u.manyTables {
			*deadline = time.Now().Add(u.batchTimeout)
		}
		retrying = true
		return u.attempt(ctx, *deadline, f)
	})
	if err == nil {
		u.files.Incr(1, f.table.labels...)
		u.rows.Incr(int64(len(f.messages)), f.table.labels...)
		u.bytes.Incr(f.size, f.table.labels...)
	}
	return err
}

func (u *uploader) attempt(ctx context.Context, deadline time.Time, f *file) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	start := time.Now()
	err := plugin.Await(ctx, func(progress func()) error {
		return u.client.Upload(ctx, f.table.target, f.name(), io.NewSectionReader(watchedSpool{f.spool, progress}, 0, f.size))
	})
	u.latency.Timing(time.Since(start).Nanoseconds())
	if err == nil {
		return nil
	}
	if !time.Now().Before(deadline) && !u.manyTables {
		return fault.Fatal(fmt.Errorf("the batch was not uploaded within the batch_timeout of %s", u.batchTimeout))
	}
	failure, transient := errors.AsType[*fault.TransientError](err)
	if !transient {
		return err
	}
	u.holdBack(failure.RetryAfter)
	err = fmt.Errorf("uploading %s: %w", f.name(), err)
	if u.manyTables {
		err = fmt.Errorf("table %q: %w", f.table.target.Table, err)
	}
	switch {
	case u.policy == policyContinue:
		return fault.Bad(err)
	case u.manyTables: // waiting here would take one of max_in_flight from the other tables
		return &fault.TransientError{Err: err, RetryAfter: max(failure.RetryAfter, u.retryInterval), HandBack: true}
	case u.policy == policyRetry:
		return err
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
