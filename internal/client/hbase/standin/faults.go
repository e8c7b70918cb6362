package standin

import (
	"slices"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// Fault is the name of an exception, such as "RegionTooBusy", or one of the
// constants. An empty one is none.
type Fault string

// The faults that are not exceptions.
const (
	// Silence leaves a call unanswered and without effect.
	Silence Fault = "silence"
	// LostAnswer carries a call out, and hangs up.
	LostAnswer Fault = "lost answer"
	// Late leaves an action out of the answer, and applies it only when LandLate is
	// called.
	Late Fault = "late"
)

// Veto is an exception that a coprocessor has derived from DoNotRetryIOException.
const Veto Fault = "Veto"

// final has the exceptions that derive from DoNotRetryIOException.
var final = []Fault{
	"DoNotRetryIO", "AccessDenied", "Constraint", "FailedSanityCheck", "NoSuchColumnFamily",
	"QuotaExceeded", "RequestTooBig", "SpaceLimiting", Veto,
}

// Faults makes a cluster misbehave. The functions run one at a time, and must not
// use the cluster.
type Faults struct {
	Call   func(server int, method string) Fault
	Action func(row string) Fault
	// Results may rearrange a Multi's answer, given each region's outcomes.
	Results func([][]wire.Message) [][]wire.Message
}

// SetFaults replaces the cluster's faults.
func (c *Cluster) SetFaults(faults Faults) { c.locked(func() { c.faults = faults }) }

// LandLate applies the actions that were kept back.
func (c *Cluster) LandLate() {
	c.locked(func() {
		for _, apply := range c.late {
			apply()
		}
		c.late = nil
	})
}

func (f Fault) class() string { return "org.apache.hadoop.hbase." + string(f) + "Exception" }

func (f Fault) exception() wire.Message {
	m := wire.Message{}.AddString(wire.ExceptionClass, f.class())
	if slices.Contains(final, f) {
		m = m.AddTrue(wire.ExceptionDoNotRetry)
	}
	return m
}

// pair is the exception of a region or an action. Like HBase's, it quotes the row,
// and does not say whether it is final.
func (f Fault) pair(row string) wire.Message {
	return wire.Message{}.AddString(wire.PairName, f.class()).AddString(wire.PairValue, f.class()+": "+row)
}
