package plugintest

import (
	"syscall"
	"testing"
	"time"
)

// CPUTime returns the user and system time that this process has used, the
// garbage collector's included.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// PerCPUSecond runs a benchmark's loop, in which each step handles this many
// records, and reports and returns records per CPU-second.
func PerCPUSecond(b *testing.B, records int, step func()) float64 {
	b.ReportAllocs()
	steps, start := 0, CPUTime()
	for b.Loop() {
		step()
		steps++
	}
	rate := float64(steps*records) / (CPUTime() - start).Seconds()
	b.ReportMetric(rate, "records/cpu-s")
	return rate
}
