package fault

import (
	"fmt"
	"runtime/debug"
)

// Recover must be deferred. It turns a panic into a fatal error, so that it stops one
// pipeline and not every one in the process.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = Fatal(Hide("a panic, which is a fault of nekton or Benthos; please report it", fmt.Errorf("%v\n%s", value, debug.Stack())))
	}
}
