//go:build integration

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkSoak feeds JSON to Kafka steadily, and notes the memory each minute.
func BenchmarkSoak(b *testing.B) {
	const minutes, rate = 10, 10_000
	r := startRig(b).newRun(b, standard(0))
	sink, start := r.toKafka(unwrap, r.checkJSONRow)
	process := start()

	heading, memory := []string{"Minute"}, []string{"Resident MB"}
	for minute := 1; minute <= minutes; minute++ {
		r.feed(rate, time.Minute, func(int64) {})
		heading, memory = append(heading, fmt.Sprint(minute)), append(memory, fmt.Sprintf("%.0f", process.Memory()/1e6))
	}
	r.kafka.WaitForGroup(r.name, r.source.topic)
	sink.verify()
	require.False(b, b.Failed())
	publish(b, "soak", table(1, heading, memory))
}
