package jsondoc

import (
	"bytes"
	"fmt"
	"slices"
)

// ErrFlatTooLarge is the error for a flat object that would pass MaxBytes.
var ErrFlatTooLarge = fmt.Errorf("the flat record would pass the limit of %d MiB, since each column repeats the names above it", MaxBytes>>20)

// Flat is an object that is being written from the leaves of a document. A long name
// is repeated for each leaf below it, so the object can be thousands of times larger.
type Flat struct {
	// Name is the name of the next member, as JSON text without the quotes. A walk
	// extends it on the way down, and cuts it back on the way up.
	Name []byte

	out   []byte
	names [][]byte
	count int
	// Once size passes room, members are only counted.
	size, room int
}

// Flatten returns the object that walk adds members to, and a name that it has twice,
// or nil. If the object outgrows the document by far, it is measured before any more is
// allocated, and walk runs a second time.
func Flatten(docBytes int, walk func(*Flat) error) (object, repeated []byte, err error) {
	const typicalMembers, typicalName, leastRoom = 32, 64, 16 << 10
	f := &Flat{Name: make([]byte, 0, typicalName), room: 3*docBytes + leastRoom}
	if err = f.fill(docBytes+docBytes/4, typicalMembers, walk); err == nil && f.size > f.room {
		f.room = f.size
		err = f.fill(f.size, f.count, walk)
	}
	if err != nil {
		return nil, nil, err
	}
	return append(f.out, '}'), Repeated(f.names), nil
}

func (f *Flat) fill(size, members int, walk func(*Flat) error) error {
	f.out, f.names = append(make([]byte, 0, size), '{'), make([][]byte, 0, members)
	f.Name, f.size, f.count = f.Name[:0], len("{"), 0
	return walk(f)
}

// Add adds a member that is called Name.
func (f *Flat) Add(value []byte) error {
	f.count++
	switch f.size += len(f.Name) + len(value) + len(`"":,`); {
	case f.size > MaxBytes:
		return ErrFlatTooLarge
	case f.size > f.room:
		return nil
	case f.count > 1:
		f.out = append(f.out, ',')
	}
	out := append(append(f.out, '"'), f.Name...)
	f.names = append(f.names, out[len(out)-len(f.Name):])
	f.out = append(append(out, '"', ':'), value...)
	return nil
}

// Repeated sorts names and returns one that occurs twice, or nil.
func Repeated(names [][]byte) []byte {
	slices.SortFunc(names, bytes.Compare)
	for i := 1; i < len(names); i++ {
		if bytes.Equal(names[i-1], names[i]) {
			return names[i]
		}
	}
	return nil
}
