//go:build integration

package bench

import (
	"os"
	"os/exec"

	"github.com/nekton/nekton/tests/internal/harness"
)

func copyLoop(r *run) (sink, starter) {
	binary := harness.Path(".cache/copyloop")
	r.copyLoopBuilt.Do(func() { execute(r.b, ".", "go", "build", "-o", binary, "./copyloop") })
	cmd := exec.Command(binary, r.kafka.Address, r.name, r.source.topic, r.name)
	cmd.Env = append(os.Environ(), "GOGC=400") // a ceiling may spend memory to save CPU
	return r.kafkaSink(copies), func() *harness.Process { return harness.Start(r.b, cmd) }
}
