// Package warn logs what many records may cause, without a line for each.
package warn

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redpanda-data/benthos/v4/public/service"
)

// Once logs each warning once for each subject, such as a table. It is safe for
// concurrent use.
type Once struct {
	log  *service.Logger
	said *lru.Cache[warning, struct{}]
}

type warning struct{ subject, format string }

// NewOnce returns a Once that logs nothing if log is nil.
func NewOnce(log *service.Logger) *Once {
	const mostRemembered = 4096
	said, _ := lru.New[warning, struct{}](mostRemembered) // fails only for a size below 1
	return &Once{log, said}
}

// Warnf logs a warning unless its format was logged for the subject before.
func (o *Once) Warnf(subject, format string, args ...any) {
	if said, _ := o.said.ContainsOrAdd(warning{subject, format}, struct{}{}); !said {
		o.log.Warnf(format, args...)
	}
}
