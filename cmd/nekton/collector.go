package main

import (
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// A pipeline that keeps up has only a few MiB live, and would be collected
	// every few batches. The ballast counts as live, which spaces collections
	// out, but is never touched, so it is never resident.
	ballastBytes = 12 << 20
	// containerShare leaves room for the program's text, which Go does not count.
	containerShare = 0.8
)

var ballast []byte

// tuneCollector yields to GOGC and GOMEMLIMIT where they are set.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, ballastBytes)
	}
	_, _ = memlimit.Set(memlimit.WithRatio(containerShare)) // without cgroups there is no limit to respect
}
