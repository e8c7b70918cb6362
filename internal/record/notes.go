package record

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// Notes is what our components tell the input directly, because a pipeline that
// nobody has checked may hide it: a catch, a filter or an output that takes
// anything turns a failure into a success. It is safe for concurrent use.
type Notes struct {
	mu     sync.Mutex
	failed map[int64]*failedRecord // by offset

	// SoleOutput is set by an output of ours that is the pipeline's only one. No
	// broker then stands between it and the input, so its answer is whole.
	SoleOutput atomic.Bool
}

// Failure is one processor's failure on one record.
type Failure struct {
	Err error
	// Withheld is set if the record was to be masked and is not.
	Withheld bool
	// HasSiblings is set if other records come from the same Kafka record. Writing
	// one of those does not show that this one was repaired.
	HasSiblings bool

	repaired bool // under the lock of the Notes
}

// failedRecord is what is known of one Kafka record with failures.
type failedRecord struct {
	failures []*Failure
	withheld error
	written  bool // an output of ours has written something that comes from it
}

// Failed notes a failure of the Kafka record at an offset.
func (n *Notes) Failed(offset int64, failure *Failure) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failed == nil {
		n.failed = map[int64]*failedRecord{}
	}
	failed := cmp.Or(n.failed[offset], new(failedRecord))
	n.failed[offset], failed.failures = failed, append(failed.failures, failure)
	if failure.Withheld && failed.withheld == nil {
		failed.withheld = failure.Err
	}
}

// Written notes that an output of ours wrote a record, which repairs its failures.
func (n *Notes) Written(r *Record) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if failed := n.failed[r.Origin.Offset]; failed != nil {
		failed.written = true
		for _, f := range r.Failures {
			f.repaired = true
		}
	}
}

// Withheld returns why the Kafka record at an offset could not be masked, or nil.
func (n *Notes) Withheld(offset int64) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if failed := n.failed[offset]; failed != nil {
		return failed.withheld
	}
	return nil
}

// Unrepaired yields the offset and the error of each failure that still stands.
func (n *Notes) Unrepaired(yield func(int64, error) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for offset, failed := range n.failed {
		for _, f := range failed.failures {
			// After a branch or a retry, what is written is not the copy that failed.
			repaired := f.repaired || failed.written && !f.HasSiblings
			if (f.Withheld || !repaired) && !yield(offset, f.Err) {
				return
			}
		}
	}
}
