package template

import (
	"errors"
	"fmt"
)

// ErrMismatch is wrapped by errors about a missing field or a value of the wrong type.
var ErrMismatch = errors.New("the template does not fit the record")

// Error is a fault at one place of a template or its topic.
type Error struct {
	// Quote is the placeholder or key at fault, as it is written.
	Quote   string
	InTopic bool

	message string
	cause   error
}

func (e *Error) Error() string {
	if e.cause == nil {
		return e.message
	}
	return e.cause.Error() + ": " + e.message
}

func (e *Error) Unwrap() error { return e.cause }

func errorAt(quote, format string, args ...any) *Error {
	return &Error{Quote: quote, message: fmt.Sprintf(format, args...)}
}

// mismatch says how a path fails, as in "is missing".
func mismatch(p *path, how string) error {
	return &Error{Quote: p.written, InTopic: p.wants == nameValue, message: fmt.Sprintf("%q %s", p.source, how), cause: ErrMismatch}
}
