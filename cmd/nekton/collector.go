package main

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// The heap may grow by half of what is live, and by headroom, between two
	// collections. A pipeline that keeps up has little live data, and without the
	// headroom Go would collect every few batches.
	growthPercent = 50
	headroom      = 24 << 20
	// containerShare leaves room for the program's text, which Go does not count.
	containerShare = 0.8
)

// ballast is how Go is given headroom, for which it has no setting. It counts as
// live, but is never touched and so takes no memory. It comes in pieces, because Go
// zeroes all of an allocation if any of its pages was used before.
var ballast [][]byte

const ballastPiece = 1 << 20

// tuneCollector yields to GOGC and GOMEMLIMIT where they are set.
func tuneCollector() {
	_, _ = memlimit.Set(memlimit.WithRatio(containerShare)) // without cgroups there is no limit to respect
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
		limit := debug.SetMemoryLimit(-1) // which the ballast counts against
		for range min(headroom*100/growthPercent, limit/16) / ballastPiece {
			ballast = append(ballast, make([]byte, ballastPiece))
		}
	}
}
