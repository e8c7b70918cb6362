package record

import (
	"errors"
	"strings"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/bloblang"
	"github.com/redpanda-data/benthos/v4/public/service"
)

// rejectedPrefix is the only mark on a failure that reject_errored reports.
const rejectedPrefix = "rejecting due to failed processing"

// FromProcessor types the error on a failed message. One from a processor that
// is not ours becomes a bad record whose text, which could quote the payload,
// is replaced with the processor's place in the pipeline.
func FromProcessor(err error) error {
	if typed, ok := errors.AsType[typedError](err); ok {
		return typed
	}
	return Bad(&foreignError{what: "a Benthos processor failed", err: err})
}

// FromOutput types an error that reached the input. An untyped one is a bad
// record only if reject_errored says so: an outage must never be skipped.
func FromOutput(err error) error {
	if KindOf(err) != Untyped || strings.HasPrefix(err.Error(), rejectedPrefix) {
		return FromProcessor(err)
	}
	return Transient(&foreignError{what: "a Benthos output failed", err: err})
}

// Hidden returns the text that FromProcessor or FromOutput held back, for the
// debug log.
func Hidden(err error) (text string, ok bool) {
	foreign, ok := errors.AsType[*foreignError](err)
	if !ok {
		return "", false
	}
	return foreign.err.Error(), true
}

type foreignError struct {
	what string
	err  error
}

func (e *foreignError) Unwrap() error { return e.err }

func (e *foreignError) Error() string {
	where := ""
	if path := SourcePath(e.err); path != "" {
		where = " at " + path
	}
	return e.what + where + " (log level debug shows its error, which may quote the record)"
}

// Benthos shows which component failed only to Bloblang.
var sourcePathQuery = sync.OnceValues(func() (*bloblang.Executor, error) {
	return bloblang.Parse(`root = error_source_path()`)
})

// SourcePath returns the place of the processor behind err, such as
// "pipeline.processors.1", or "" if Benthos did not record one.
func SourcePath(err error) string {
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
