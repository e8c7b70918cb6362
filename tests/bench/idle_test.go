//go:build integration

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const idlePipelines = 100

// BenchmarkIdle measures one process whose many pipelines have nothing to do.
func BenchmarkIdle(b *testing.B) {
	const settling, duration = 3 * time.Second, 10 * time.Second
	r, all := startRig(b), []*workload{{name: fmt.Sprint(idlePipelines, " idle pipelines"), source: standard(12), contenders: versions(manyStreams)}}
	r.takeTurns(all, func(r *run, w *workload, c *contender) figures {
		r.start(r.dataset(w.source), c.prepare)
		r.sink.verify()
		time.Sleep(settling)
		used := r.coresDuring(func() { time.Sleep(duration) })
		return figures{cores: used, residentMB: r.process.Memory() / 1e6}
	}, cores, residentMB)
	r.publish("idle", environment(b)+figuresTable(all, cores, residentMB)+"\n"+ratiosTable(all, cores, residentMB))
}

// manyStreams has each pipeline write the short source, so that all are connected at both ends.
func manyStreams(r *run) (sink, starter) {
	s := r.kafkaSink(jsonRows)
	s.verify = func() { // the pipelines share the topic, so its rows repeat
		want := idlePipelines * r.source.records
		require.EqualValues(r.b, want, r.sampleUntil(0, func(s sample) bool { return int(s.records) >= want }).records)
	}
	var files []string
	for i := range idlePipelines {
		name := fmt.Sprint(r.name, "-", i)
		files = append(files, harness.WriteFile(r.b, name+".yaml", r.pipeline(name, "", unwrap, r.kafkaOutput())))
	}
	return s, r.nekton("streams", files...)
}
