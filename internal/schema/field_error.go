package schema

import (
	"errors"
	"slices"

	"github.com/nekton/nekton/internal/fault"
)

// InField says in which of a schema's fields err arose. Nested calls build a dotted path.
func InField(name string, err error) error { return InMember(name, 0, true, err) }

// InMember is InField for the member at some place of a payload's object, counted from
// 1. Unless a schema declares it, its name may be data, and the error gives the place.
func InMember(name string, place int, declared bool, err error) error {
	const longestPath = 20
	outer := step{name, place, declared}
	inner, ok := errors.AsType[*fieldError](err)
	switch {
	case !ok:
		return &fieldError{[]step{outer}, err}
	case len(inner.path) >= longestPath:
		return inner
	}
	return &fieldError{slices.Concat([]step{outer}, inner.path), inner.err}
}

// HideInferred is for an error that arose under a schema that was inferred from the
// payload. Of the names in its path it keeps those that declared, which may be nil, has.
func HideInferred(err error, declared *Schema) error {
	inner, ok := errors.AsType[*fieldError](err)
	if !ok {
		return err
	}
	path, known := slices.Clone(inner.path), declared.FieldNames()
	for i := range path {
		path[i].declared = known[path[i].name]
	}
	return &fieldError{path, inner.err}
}

// FieldNames returns the names of the fields at any depth.
func (s *Schema) FieldNames() map[string]bool {
	names, visited := map[string]bool{}, map[*Field]bool{}
	var visit func(*Schema)
	visit = func(s *Schema) {
		if s == nil || s.Identity() != nil && visited[s.Identity()] {
			return
		}
		visited[s.Identity()] = true
		for _, field := range s.Fields {
			names[field.Name] = true
			visit(field.Schema)
		}
		for _, branch := range s.Branches {
			visit(branch)
		}
		visit(s.Items)
	}
	visit(s)
	return names
}

type step struct {
	name     string
	place    int
	declared bool
}

// fieldError is put into words only on demand, as an encoder discards one for each
// branch of a union that it tries.
type fieldError struct {
	path []step
	err  error
}

func (e *fieldError) Error() string { return e.inWords().Error() }
func (e *fieldError) Unwrap() error { return e.err }

// As leads fault.Hidden to the names that Error leaves out.
func (e *fieldError) As(target any) bool { return errors.As(e.inWords(), target) }

func (e *fieldError) inWords() error {
	names := make([]fault.Private, len(e.path))
	for i, s := range e.path {
		names[i] = fault.Name(s.name, s.place, s.declared)
	}
	return fault.Errorf("field %v: %w", fault.Path(names...), e.err)
}
