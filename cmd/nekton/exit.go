package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

// drainGrace is how long another input gets to acknowledge what was written. Some,
// such as stdin, would send a failed batch again until shutdown_timeout.
const drainGrace = time.Second

// fatalExit turns a pipeline's failure into a clean shutdown with status 1.
type fatalExit struct {
	stopDraining context.CancelFunc
	log          *service.Logger
	streams      *plugin.Streams

	cause   atomic.Pointer[error]
	refused bool // lint has found something
}

func (f *fatalExit) trigger(cause error) {
	if !f.cause.CompareAndSwap(nil, &cause) {
		return
	}
	go drain()
	if !f.streams.HasInput() {
		time.AfterFunc(drainGrace, f.stopDraining)
	}
}

// drain has Benthos shut down cleanly, which it does only on a signal. It may not
// be listening yet, so the signal is kept from killing us, and is repeated.
func drain() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	for ; ; time.Sleep(50 * time.Millisecond) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
	}
}

// finish returns the exit status. It repeats a failure's cause, which the lines
// about shutting down have buried.
func (f *fatalExit) finish(benthos int) int {
	cause := f.cause.Load()
	if cause != nil {
		plugin.LogFailure(f.log, *cause)
	}
	if benthos == 0 && (cause != nil || f.refused) {
		return 1
	}
	return benthos
}
