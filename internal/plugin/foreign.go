package plugin

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/bloblang"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// rejectedPrefix is the only mark on a failure that reject_errored reports.
const rejectedPrefix = "rejecting due to failed processing"

// unmatchedText is the only mark on the error of a switch output with strict_mode.
const unmatchedText = "no switch output conditions were met"

var errUnmatched = errors.New("no case of a switch output with strict_mode matches the record; add a case for its topic or content, or a last one without a check")

// FromProcessor types the error on a failed message. One from a processor that
// is not ours becomes a bad record whose text, which could quote the payload,
// is replaced with the processor's place in the pipeline.
func FromProcessor(err error) error {
	if ours, ok := errors.AsType[*processorError](err); ok {
		return ours
	}
	path := sourcePath(err)
	if typed := fault.Typed(err); typed != nil {
		return &processorError{path, typed}
	}
	what := "a Benthos processor failed"
	if path != "" {
		what += " at " + path
	}
	return &processorError{path, fault.Bad(fault.Hide(what, err))}
}

// InProcessor notes which of our processors a typed error comes from.
func InProcessor(name string, err error) error { return &processorError{name, err} }

// FromOutput types an error that reached the input. An untyped one is a bad
// record only if reject_errored says so: an outage must never be skipped.
func FromOutput(err error) error {
	switch {
	case strings.HasPrefix(err.Error(), rejectedPrefix):
		return FromProcessor(err)
	case fault.KindOf(err) != fault.Untyped:
		return err
	case strings.Contains(err.Error(), unmatchedText):
		return fault.Transient(errUnmatched)
	}
	return fault.Transient(fault.Hide("a Benthos output failed", err))
}

// FailedProcessor returns the name of our processor behind an error, or the place
// of one of Benthos's, such as "pipeline.processors.1".
func FailedProcessor(err error) (path string, ok bool) {
	if failed, ok := errors.AsType[*processorError](err); ok {
		return cmp.Or(failed.path, "pipeline"), true
	}
	return "", false
}

type processorError struct {
	path string // empty if Benthos did not record it
	error
}

func (e *processorError) Unwrap() error { return e.error }

// Benthos shows which component failed only to Bloblang.
var sourcePathQuery = sync.OnceValues(func() (*bloblang.Executor, error) {
	return bloblang.Parse(`root = error_source_path()`)
})

func sourcePath(err error) string {
	query, parseErr := sourcePathQuery()
	if parseErr != nil {
		return ""
	}
	probe := service.NewMessage(nil)
	probe.SetError(err)
	value, _ := probe.BloblangQueryValue(query)
	path, _ := value.(string)
	return path
}

// Failure is one error in a pipeline's answer to a batch.
type Failure struct {
	// Origin is the record that failed. It is zero if the error names none.
	Origin record.Origin
	Err    error // typed
	// Shared is set if the error covers several records, of which any may be at fault.
	Shared bool
}

// Failures traces the error that a batch was answered with to its records.
func Failures(answer error) (failures []Failure) {
	if answer == nil {
		return nil
	}
	failed, ok := errors.AsType[*service.BatchError](answer)
	if !ok || failed.IndexedErrors() == 0 {
		return []Failure{{Err: FromOutput(answer), Shared: true}}
	}
	//nolint:staticcheck // Its replacement passes over messages that it cannot trace, which would lose them.
	failed.WalkMessages(func(_ int, msg *service.Message, err error) bool {
		if err != nil {
			origin := originOf(msg)
			failures = append(failures, Failure{origin, FromOutput(err), origin.Delivery == nil || coversBatch(err)})
		}
		return true
	})
	return failures
}

// coversBatch spots a whole batch's error set on each of its messages, as
// Benthos does after a processor has split the batch.
func coversBatch(err error) bool {
	var batchErr interface{ IndexedErrors() int }
	return errors.As(err, &batchErr)
}
