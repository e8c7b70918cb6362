package fault

import "errors"

// Hide replaces the text of an error that may quote a payload.
func Hide(what string, err error) error { return &hiddenError{what, err.Error()} }

// Hidden returns the text that Hide held back, for the debug log.
func Hidden(err error) (text string, ok bool) {
	if hidden, ok := errors.AsType[*hiddenError](err); ok {
		return hidden.text, true
	}
	return "", false
}

type hiddenError struct{ what, text string }

func (e *hiddenError) Error() string {
	return e.what + " (log level debug shows the error, which may quote the record)"
}
