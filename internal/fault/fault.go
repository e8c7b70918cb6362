// Package fault says what a failure means: that a record is bad, that another
// attempt may succeed, or that a person must step in.
package fault

import (
	"errors"
	"time"
)

// BadRecordError says that this record will never succeed, though others may.
// Like the other two kinds, its text never quotes a payload or a secret.
type BadRecordError struct {
	Err error
	// OnError, if set, overrides the input's policy for this record.
	OnError Policy
}

func (e *BadRecordError) Error() string { return e.Err.Error() }
func (e *BadRecordError) Unwrap() error { return e.Err }

// TransientError says that the same attempt may succeed later. It never leads
// to a skip or a dead letter.
type TransientError struct {
	Err error
	// RetryAfter is the least wait that the server asked for.
	RetryAfter time.Duration
	// HandBack has a processor give the batch back to our input, which sends it
	// again later. Waiting in the processor would hold a thread that others need.
	HandBack bool
}

func (e *TransientError) Error() string { return e.Err.Error() }
func (e *TransientError) Unwrap() error { return e.Err }

// FatalError says that nothing will succeed until a person steps in.
type FatalError struct{ Err error }

func (e *FatalError) Error() string { return e.Err.Error() }
func (e *FatalError) Unwrap() error { return e.Err }

// Bad marks err as a fault of the record.
func Bad(err error) error { return &BadRecordError{Err: err} }

// Transient marks err as worth retrying.
func Transient(err error) error { return &TransientError{Err: err} }

// Fatal marks err as a reason to stop.
func Fatal(err error) error { return &FatalError{Err: err} }

// Kind is the kind of a failure. A greater kind outranks a lesser one when
// several messages of one record fail.
type Kind int

// The kinds. Errors from Benthos's own components are Untyped.
const (
	Untyped Kind = iota
	KindBad
	KindTransient
	KindFatal
)

func (*BadRecordError) kind() Kind { return KindBad }
func (*TransientError) kind() Kind { return KindTransient }
func (*FatalError) kind() Kind     { return KindFatal }

type typedError interface {
	error
	kind() Kind
}

// KindOf returns the outermost kind that err was marked with.
func KindOf(err error) Kind {
	if typed, ok := errors.AsType[typedError](err); ok {
		return typed.kind()
	}
	return Untyped
}

// Typed returns the outermost error in err's chain that has a kind, or nil.
func Typed(err error) error {
	if typed, ok := errors.AsType[typedError](err); ok {
		return typed
	}
	return nil
}
