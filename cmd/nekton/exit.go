package main

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// fatalExit turns a component's fatal error into a clean shutdown with status 1.
// Benthos has no call for that, but it does shut down cleanly on SIGTERM.
type fatalExit struct{ failed atomic.Bool }

func (f *fatalExit) trigger(error) {
	if f.failed.Swap(true) {
		return
	}
	// Benthos may not be listening yet: keep the signal from killing us, and repeat it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	go func() {
		for ; ; time.Sleep(50 * time.Millisecond) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		}
	}()
}

func (f *fatalExit) status(benthos int) int {
	if benthos == 0 && f.failed.Load() {
		return 1
	}
	return benthos
}
