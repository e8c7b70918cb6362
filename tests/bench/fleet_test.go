//go:build integration

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/workertest"
)

const fleetSize = 100

var (
	allRunningSeconds = figure{"All running, s", "running-s"}
	restartSeconds    = figure{"Restart, s", "restart-s"}
)

// BenchmarkFleet measures a worker with many connectors, beside Connect in distributed mode.
func BenchmarkFleet(b *testing.B) {
	r := startRig(b)
	launchers := map[string]func(*run, string) *workertest.Worker{nekton: func(r *run, address string) *workertest.Worker {
		return workertest.Launch(r.b, address, nil, workertest.Properties(r.b, r.kafka.Address, r.name))
	}}
	w := &workload{name: fmt.Sprint(fleetSize, " connectors"), contenders: []*contender{{program: nekton}}}
	for _, setUp := range connectSetUps[:2] { // the third is tuned for a backlog
		w.contenders = append(w.contenders, &contender{program: setUp.program})
		launchers[setUp.program] = func(r *run, _ string) *workertest.Worker {
			// Or it would leave its tasks unassigned for five minutes after a restart.
			return workertest.LaunchConnect(r.b, r.kafka.Address, r.name, strings.Fields(setUp.jvm), "scheduled.rebalance.max.delay.ms=0")
		}
	}
	harness.Binary(b)
	workertest.ConnectClasspath(b)
	all, shown := []*workload{w}, []figure{allRunningSeconds, restartSeconds, cores, residentMB}
	r.takeTurns(all, func(r *run, _ *workload, c *contender) figures { return r.runFleet(launchers[c.program]) }, shown...)
	r.publish("fleet", environment(b)+figuresTable(all, shown...)+"\n"+ratiosTable(all, shown...))
}

func (r *run) runFleet(launch func(*run, string) *workertest.Worker) figures {
	const settling, duration = 10 * time.Second, 10 * time.Second
	kafka, sink, address := r.kafka.For(r.b), workertest.StartSink(r.b), harness.FreeAddress(r.b)
	kafka.CreateTopic(r.name, 1)
	connector := func(i int) string { return fmt.Sprint(r.name, "-", i) }
	timeToRun := func(value string, create func(*workertest.Worker)) float64 {
		kafka.ProduceValues(r.name, `{"v":"`+value+`"}`)
		began := time.Now()
		worker := launch(r, address).Await()
		create(worker)
		for i := range fleetSize {
			sink.Await(r.b, connector(i), value)
		}
		harness.Until(r.b, "all are running", func() bool { return worker.Count("RUNNING: RUNNING") == fleetSize })
		r.process = worker.Process
		return time.Since(began).Seconds()
	}

	measured := figures{allRunningSeconds: timeToRun("first", func(worker *workertest.Worker) {
		for i := range fleetSize {
			worker.Create(connector(i), sink.Connector(r.name, connector(i)))
		}
	})}
	time.Sleep(settling)
	measured[cores] = r.coresDuring(func() { time.Sleep(duration) })
	measured[residentMB] = r.process.Memory() / 1e6
	r.process.Stop()
	measured[restartSeconds] = timeToRun("second", func(*workertest.Worker) {})
	return measured
}
