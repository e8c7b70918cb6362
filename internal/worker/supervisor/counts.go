package supervisor

import (
	"math"
	"strings"
	"time"
)

// counts reads the run's own metrics.
func (r *Run) counts() (steps []Step, lag *int64, read int64) {
	for _, c := range r.definition.steps() {
		steps = append(steps, Step{Path: c.Path, Name: c.Name})
	}
	if r.definition.gated {
		lag = new(int64)
	}
	for _, sample := range r.series.Samples("nekton_kafka_lag", "input_received", "processor_received", "processor_sent", "processor_error", "output_sent", "output_error") {
		if sample.Name == "nekton_kafka_lag" && lag != nil {
			*lag += sample.Value
		}
		if sample.Name == "input_received" {
			read += sample.Value
		}
		for i := range steps {
			steps[i].add(sample.Name, sample.Path, sample.Value)
		}
	}
	return steps, lag, read
}

// add takes an input's or an output's count from the components inside it too, since a
// broker or a switch has none of its own.
func (s *Step) add(metric, path string, value int64) {
	kind, count, _ := strings.Cut(metric, "_")
	if path != s.Path && (kind == "processor" || !strings.HasPrefix(path, s.Path+".")) {
		return
	}
	switch count {
	case "received":
		s.Received += value
	case "sent":
		s.Sent += value
	case "error":
		s.Failed += value
	}
}

// rateWindow is the least time over which a rate is taken.
const rateWindow = 2 * time.Second

type rateMeter struct {
	run  *Run
	at   time.Time
	read int64
	rate float64
}

func (m *rateMeter) update(run *Run, read int64) float64 {
	if m.run != run {
		*m = rateMeter{run: run, at: run.began}
	}
	if elapsed := time.Since(m.at); elapsed >= rateWindow {
		m.rate = math.Round(10*float64(read-m.read)/elapsed.Seconds()) / 10
		m.at, m.read = time.Now(), read
	}
	return m.rate
}
