//go:build integration

package bench

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkSoak feeds JSON to Kafka steadily, and notes the memory each minute.
func BenchmarkSoak(b *testing.B) {
	const minutes, rate = 10, 10_000
	r := startRig(b).newRun(b, nekton)
	r.start(r.newDataset(standard(0)), toKafka("", unwrap, jsonRows))

	heading, memory := []string{"Minute"}, []string{"Resident MB"}
	for minute := 1; minute <= minutes; minute++ {
		r.feed(rate, time.Minute, func(int64) {})
		heading, memory = append(heading, fmt.Sprint(minute)), append(memory, fmt.Sprintf("%.0f", r.process.Memory()/1e6))
	}
	r.finish()
	r.publish("soak", table(1, heading, memory))
}
