package supervisor

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/plugin/metrics"
)

// The metrics of ours that count records once, where Benthos's count attempts and whole batches.
const (
	readMetric    = "nekton_records_read"
	writtenMetric = "nekton_records_written"
	lagMetric     = "nekton_kafka_lag"
)

// counts reads the run's own metrics.
func (r *Run) counts() (steps []Step, lag *int64, read int64) {
	for _, c := range r.definition.steps() {
		steps = append(steps, Step{Path: c.Path, Kind: c.Type, Name: c.Name})
	}
	if r.definition.gated {
		lag = new(int64)
	}
	samples := r.series.Samples(lagMetric, readMetric, writtenMetric, "input_received", "processor_received", "processor_sent", "processor_error", "output_sent", "output_error")
	ours := map[string]bool{} // by path
	for _, s := range samples {
		ours[s.Path] = ours[s.Path] || s.Name == readMetric || s.Name == writtenMetric
	}
	for _, s := range samples {
		switch {
		case s.Name == lagMetric && lag != nil:
			*lag += s.Value
		case ours[s.Path] && (s.Name == "input_received" || s.Name == "output_sent"):
		case s.Name == readMetric, s.Name == "input_received":
			read += s.Value
			add(steps, "input", "received", s)
		case s.Name == writtenMetric:
			add(steps, "output", "sent", s)
		default:
			kind, count, _ := strings.Cut(s.Name, "_")
			add(steps, kind, count, s)
		}
	}
	return steps, lag, read
}

// add gives an input or an output the counts of those inside it too, since a broker or a
// switch has none of its own.
func add(steps []Step, kind, count string, sample metrics.Sample) {
	i := slices.IndexFunc(steps, func(s Step) bool {
		return s.Kind == kind && (sample.Path == s.Path || kind != "processor" && strings.HasPrefix(sample.Path, s.Path+"."))
	})
	switch {
	case i < 0:
	case count == "received":
		steps[i].Received += sample.Value
	case count == "sent":
		steps[i].Sent += sample.Value
	default:
		steps[i].Failed += sample.Value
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
