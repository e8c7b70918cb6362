package lucene

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// A scanner collects the values of the fields that a set searches, and skips all others.
type scanner struct {
	paths     map[string]*path
	separator string

	found []foundValue
	name  []byte // of the value being read

	// These serve to let a repeated key replace its earlier value.
	objects    uint64   // how many have been opened, over all documents
	lastSeenIn []uint64 // by path: the value of objects at the time
	members    []member // of the objects that are open
}

type foundValue struct {
	field *field // nil once replaced
	value jsontext.Value
}

// A member is a key, and the stretch of found that its value gave.
type member struct {
	path       *path
	start, end int
}

func (s *scanner) scan(json []byte) (isObject bool, err error) {
	err = jsondoc.Read(json, func(r *jsondoc.Reader) error {
		if isObject = r.PeekKind() == '{'; isObject {
			return s.object(r)
		}
		return r.SkipValue()
	})
	return isObject && err == nil, err
}

func (s *scanner) reset() {
	clear(s.found)
	s.found, s.name, s.members = s.found[:0], s.name[:0], s.members[:0]
}

// object reads an object whose fields' names all begin with s.name.
func (s *scanner) object(r *jsondoc.Reader) error {
	s.objects++
	object, prefix, firstMember := s.objects, len(s.name), len(s.members)
	err := r.Object(func(key jsontext.Value) error {
		s.name = append(s.name[:prefix], jsondoc.Text(key)...)
		p := s.paths[string(s.name)]
		if p == nil {
			return r.SkipValue()
		}
		if s.lastSeenIn[p.id] >= object {
			s.forget(p, firstMember)
		}
		s.lastSeenIn[p.id] = s.objects
		start := len(s.found)
		err := s.value(r, p)
		s.members = append(s.members, member{p, start, len(s.found)})
		return err
	})
	s.members = s.members[:firstMember]
	return err
}

// forget drops what an earlier member of the current object gave for a path.
func (s *scanner) forget(p *path, firstMember int) {
	for i := firstMember; i < len(s.members); i++ {
		if m := s.members[i]; m.path == p {
			clear(s.found[m.start:m.end])
			s.members = slices.Delete(s.members, i, i+1)
			return
		}
	}
}

func (s *scanner) value(r *jsondoc.Reader, p *path) error {
	switch kind := r.PeekKind(); {
	case kind == '[':
		return r.Array(func() error { return s.value(r, p) })
	case kind == '{' && p.isParent:
		length := len(s.name)
		s.name = append(s.name, s.separator...)
		err := s.object(r)
		s.name = s.name[:length]
		return err
	case kind == '{' || kind == 'n' || p.field == nil:
		return r.SkipValue()
	}
	value, err := r.Raw()
	s.found = append(s.found, foundValue{p.field, value})
	return err
}
