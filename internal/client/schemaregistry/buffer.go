package schemaregistry

import (
	"bytes"
	"sync"
)

// scratchBytes holds all but unusually large records.
const scratchBytes = 64 << 10

var scratch = sync.Pool{New: func() any { return new([scratchBytes]byte) }}

// exactly returns what write appends, in one allocation of the right size. The
// sizes of one schema's records vary too much to guess.
func exactly(write func(dst []byte) ([]byte, error)) ([]byte, error) {
	buffer := scratch.Get().(*[scratchBytes]byte)
	defer scratch.Put(buffer)
	out, err := write(buffer[:0])
	if len(out) <= scratchBytes { // it may lie in the buffer
		out = bytes.Clone(out)
	}
	return out, err
}
