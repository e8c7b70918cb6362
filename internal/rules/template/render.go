package template

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
)

// maxSteps bounds nested maps, whose work multiplies even where they write nothing.
const maxSteps = 20_000_000

// A result that passes largeResult gets all the room it may need, since growing step by
// step leaves four times its size as garbage. Only one is rendered at a time, so that
// memory does not multiply with the number of threads.
const largeResult = 8 << 20

var largeRender sync.Mutex

var errTooManySteps = fmt.Errorf("the template takes more than the limit of %d steps; nest fewer maps", maxSteps)

// Render returns the template filled from a record and doc, its value, as compact JSON. The
// result may share memory with them. Errors never quote them.
func (t *Template) Render(doc *Document, rec *record.Record) ([]byte, error) {
	r := t.newRenderer(rec)
	if whole, ok := t.root.(copied); ok {
		v, err := r.resolve(whole.path, &scope{this: doc})
		if err != nil {
			return nil, err
		}
		result := v.compact()
		return result[:len(result):len(result)], nil
	}
	r.out = make([]byte, 0, 128)
	err := r.render(t.root, &scope{this: doc})
	if r.large {
		defer largeRender.Unlock()
		if err == nil && len(r.out) < cap(r.out)/2 {
			r.out = slices.Clone(r.out) // or it would hold on to all the room
		}
	}
	if err != nil {
		return nil, err
	}
	return r.out, nil
}

type renderer struct {
	out, scratch []byte
	steps        int
	checkAbove   int
	options      *Options
	record       *record.Record
	large        bool // it holds largeRender
}

func (t *Template) newRenderer(rec *record.Record) renderer {
	return renderer{checkAbove: t.checkAbove, options: &t.options, record: rec}
}

// A part is a compiled piece of a template. It appends one JSON value.
type part interface {
	render(r *renderer, s *scope) error
}

func (r *renderer) render(p part, s *scope) error {
	if r.steps++; r.steps > maxSteps {
		return errTooManySteps
	}
	if !r.large && len(r.out) > largeResult {
		largeRender.Lock()
		r.large, r.out = true, append(make([]byte, 0, jsondoc.MaxBytes), r.out...)
	}
	if err := p.render(r, s); err != nil {
		return err
	}
	return r.checkSize()
}

func (r *renderer) checkSize() error {
	if len(r.out) > r.checkAbove {
		return r.checkLimits()
	}
	return nil
}

func (r *renderer) checkLimits() error {
	if len(r.out) > r.options.MaxBytes {
		return fmt.Errorf("the result is larger than the limit of %s", humanize.IBytes(uint64(r.options.MaxBytes)))
	}
	return r.options.Interrupt()
}

type constant []byte

func (c constant) render(r *renderer, _ *scope) error {
	r.out = append(r.out, c...)
	return nil
}

// copied is a string that is a single placeholder, and so keeps its value's type.
type copied struct{ path *path }

func (c copied) render(r *renderer, s *scope) error {
	v, err := r.resolve(c.path, s)
	if err == nil {
		r.out = append(r.out, v.compact()...)
	}
	return err
}

// A text is a string in which paths[i] stands between literals[i] and literals[i+1].
type text struct {
	literals [][]byte // escaped for JSON
	paths    []*path
}

func (t *text) onlyPath() *path {
	if len(t.paths) == 1 && len(t.literals[0])+len(t.literals[1]) == 0 {
		return t.paths[0]
	}
	return nil
}

func (t *text) render(r *renderer, s *scope) error {
	r.out = append(append(r.out, '"'), t.literals[0]...)
	for i, p := range t.paths {
		v, err := r.resolve(p, s)
		if err != nil {
			return err
		}
		r.scratch = v.appendText(r.scratch[:0])
		r.out = append(appendEscaped(r.out, r.scratch), t.literals[i+1]...)
		if err := r.checkSize(); err != nil {
			return err
		}
	}
	r.out = append(r.out, '"')
	return nil
}

func appendEscaped(dst, text []byte) []byte {
	return unwrap(jsondoc.AppendString(dst, text), len(dst))
}

// unwrap removes the quotes or brackets of the value that runs from start to the end.
func unwrap(json []byte, start int) []byte {
	return append(json[:start], json[start+1:len(json)-1]...)
}

type array []part

func (a array) render(r *renderer, s *scope) error {
	r.out = append(r.out, '[')
	for i, element := range a {
		r.out = appendComma(r.out, i)
		if err := r.render(element, s); err != nil {
			return err
		}
	}
	r.out = append(r.out, ']')
	return nil
}

type object struct {
	keys       []*text
	values     []part
	mayCollide bool // two keys could come out the same
}

func (o *object) render(r *renderer, s *scope) error {
	start := len(r.out)
	r.out = append(r.out, '{')
	var keys map[string]bool
	if o.mayCollide {
		keys = map[string]bool{}
	}
	for i, key := range o.keys {
		r.out = appendComma(r.out, i)
		keyStart := len(r.out)
		if err := key.render(r, s); err != nil {
			return err
		}
		if o.mayCollide {
			keys[string(r.out[keyStart:])] = true
		}
		r.out = append(r.out, ':')
		if err := r.render(o.values[i], s); err != nil {
			return err
		}
	}
	r.out = append(r.out, '}')
	if o.mayCollide && len(keys) < len(o.keys) {
		return r.dropRepeatedKeys(start)
	}
	return nil
}

// dropRepeatedKeys rewrites the object that runs from start to the end of the output.
func (r *renderer) dropRepeatedKeys(start int) error {
	if err := jsondoc.Validate(r.out[start:]); err != nil {
		return fmt.Errorf("the result is beyond a limit: %w", err)
	}
	var members []jsondoc.Member
	for _, m := range NewDocument(r.out[start:]).distinctMembers() {
		members = append(members, jsondoc.Member{Name: jsondoc.AppendString(nil, m.name), Value: m.raw})
	}
	r.out = append(r.out[:start], jsondoc.AppendObject(nil, members)...)
	return nil
}

// A loop is #map or #flatmap.
type loop struct {
	over    *path
	body    part
	flatten bool
}

func (l *loop) render(r *renderer, s *scope) error {
	v, err := r.resolve(l.over, s)
	if err != nil {
		return err
	}
	r.out = append(r.out, '[')
	first, elements, inner := len(r.out), v.children(), &scope{parent: s}
	for i := range elements {
		inner.this, inner.index = &elements[i], i
		before := len(r.out)
		r.out = appendComma(r.out, before-first)
		start := len(r.out)
		if err := r.render(l.body, inner); err != nil {
			return err
		}
		switch {
		case !l.flatten:
		case r.out[start] != '[':
			return &Error{Quote: l.over.written, message: "the body of " + l.over.written + " must give an array", cause: ErrMismatch}
		case string(r.out[start:]) == "[]":
			r.out = r.out[:before]
		default:
			r.out = unwrap(r.out, start)
		}
	}
	r.out = append(r.out, ']')
	return nil
}
