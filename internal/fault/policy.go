package fault

import "errors"

// Policy is what happens to a bad record.
type Policy string

// The policies, as on_error names them.
const (
	Stop       Policy = "stop"
	Skip       Policy = "skip"
	DeadLetter Policy = "dead_letter"
)

// Disposition returns what to do with a bad record: the error's own policy if
// it has one, or else the input's.
func Disposition(err error, input Policy) Policy {
	if bad, ok := errors.AsType[*BadRecordError](err); ok && bad.OnError != "" {
		return bad.OnError
	}
	return input
}
