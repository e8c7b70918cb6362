package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// These ports are below those that the system gives to connections and to listeners on port 0.
const lowestPort, portPairs = 20000, 6000

// FreeAddress returns a loopback address that nothing listens on, and that no other test takes
// until this one ends. It holds the next port, which is how tests in other processes know.
func FreeAddress(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		port := lowestPort + 2*rand.IntN(portPairs)
		var claim, trial net.Listener
		if claim, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+1)); err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if trial, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			trial.Close()
			return trial.Addr().String()
		}
	}
	t.Fatalf("found no free port: %v", err)
	return ""
}
