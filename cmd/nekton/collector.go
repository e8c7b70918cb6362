package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// heapFloor is the least heap at which a collection starts. A pipeline that
	// keeps up has little live data, and Go would collect it every few batches.
	heapFloor = 64 << 20
	// containerShare leaves room for the program's text, which Go does not count.
	containerShare = 0.8
)

// tuneCollector yields to GOGC and GOMEMLIMIT where they are set. A memory limit
// outranks the floor.
func tuneCollector() {
	_, _ = memlimit.Set(memlimit.WithRatio(containerShare)) // without cgroups there is no limit to respect
	if os.Getenv("GOGC") == "" {
		holdHeapFloor(struct{}{})
	}
}

// holdHeapFloor aims the next collection at the floor, or at twice what is live
// if that is more, and has itself called again after it.
func holdHeapFloor(struct{}) {
	const smallestHeap = 4 << 20 // Go's own floor, which it scales by the percentage too
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int(sample[0].Value.Uint64()), smallestHeap)
	debug.SetGCPercent(max(100, 100*(heapFloor-live)/live))
	runtime.AddCleanup(new(*byte), holdHeapFloor, struct{}{})
}
