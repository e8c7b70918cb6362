package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nekton/nekton/internal/fault"
)

// ErrTypeChange is the cause of a Fit that failed only because a column has
// another type in the row. The row may still fit a layout of its own.
var ErrTypeChange = errors.New("changes type")

var errTooWide = fmt.Errorf("would exceed the limit of %d columns; if names are data, keep them in a map or use json_chunks", MaxColumns)

// Fit returns the layout that holds both the row and the rows of base, which
// may be nil. That is base itself if nothing has to change. New columns come
// last, and a column that the row lacks becomes optional. A null or an empty
// collection adds a column only if its type is declared.
//
// Afterwards the row can be appended to a Writer with that layout.
func (r *Row) Fit(base *Layout) (*Layout, error) {
	// A second pass places the values that came before their column existed.
	for {
		r.places = r.places[:0]
		m := merger{Row: r}
		layout, err := m.record(base, 0, 1)
		switch {
		case err != nil:
			return nil, err
		case layout == nil:
			layout = &Layout{dataType: dataType{kind: kindRecord}} // nothing has a type yet
		case layout == base:
			return layout, r.shred(layout)
		case m.count(layout) > MaxColumns:
			return nil, fmt.Errorf("the record %w", errTooWide)
		}
		base = layout
	}
}

// merger makes one pass over a row. Each of its methods takes the layout of a value so
// far, and returns it widened to hold this row's value. Nil means no type yet.
type merger struct {
	*Row
	drafts map[*Layout]bool // made in this pass, so still free to change
}

func (m *merger) value(l *Layout, at, depth int) (*Layout, error) {
	v := &m.tape[at]
	switch {
	case l == nil && (v.null || v.nested() && v.end == at+1):
		return m.declaredLayout(v.declared, nil, depth)
	case v.null:
		return l, nil
	case v.huge && (l == nil || l.kind != kindDouble):
		return nil, errors.New("has an integer beyond 64 bits; send it as a string, or declare a decimal")
	case l != nil && l.dataType != v.dataType:
		return l, m.reconcile(l, v)
	case v.kind == kindRecord:
		return m.record(l, at, depth+1)
	case v.nested():
		return m.collection(l, at, depth+1)
	case l == nil:
		return m.edit(nil, v.dataType), nil
	default:
		return l, nil
	}
}

// reconcile lets plain JSON numbers share a column where that loses nothing.
func (m *merger) reconcile(l *Layout, v *token) error {
	switch {
	case v.inferred && v.kind == kindInt64 && l.kind == kindDouble:
		return nil
	case !v.inferred || v.kind != kindDouble || l.kind != kindInt64:
		return typeChange(l.dataType, v.dataType)
	case m.drafts[l]:
		l.kind = kindDouble
		return nil
	case m.types.options.FractionChangesType:
		return typeChange(l.dataType, v.dataType)
	default:
		return errors.New("has a type conflict: earlier integers made it INT64, and this number needs DOUBLE; declare its type, or cast it to float64")
	}
}

func (m *merger) record(l *Layout, at, depth int) (_ *Layout, err error) {
	guess := 0
	for i := at + 1; i < m.tape[at].end; i = m.tape[i].end {
		v := &m.tape[i]
		v.slot = l.slot(v.name, guess)
		if l, err = m.member(l, kindRecord, i, depth); err != nil {
			return nil, within(m.nameIn(at, v.name), err)
		}
		guess = v.slot + 1
	}
	if l == nil {
		return nil, nil
	}

	base, twice := m.place(l, at)
	if twice != nil {
		return nil, within(m.nameIn(at, twice), errors.New("occurs twice in the record"))
	}
	for slot, i := range m.places[base:] {
		if i == absent && !l.fields[slot].optional {
			l = m.edit(l, l.dataType)
			l.fields[slot].optional = true
		}
	}
	m.places = m.places[:base]
	return l, nil
}

func (m *merger) collection(l *Layout, at, depth int) (_ *Layout, err error) {
	for i := at + 1; i < m.tape[at].end; i = m.tape[i].end {
		m.tape[i].slot = 0
		if l == nil {
			m.tape[i].slot = -1
		}
		if l, err = m.member(l, m.tape[at].kind, i, depth); err != nil {
			return nil, within(itemName, err)
		}
	}
	return l, nil
}

// member merges a value into the field of parent that its slot names, or adds one.
func (m *merger) member(parent *Layout, parentKind kind, at, depth int) (*Layout, error) {
	v := &m.tape[at]
	var f field
	if v.slot >= 0 {
		f = parent.fields[v.slot]
	}
	merged, err := m.value(f.Layout, at, depth)
	optional := f.optional || v.null || v.declared == nil || v.declared.optional
	switch {
	case err != nil, merged == nil, merged == f.Layout && optional == f.optional:
		return parent, err
	case len(m.drafts) > maxDrafts:
		return nil, errTooWide
	}
	parent = m.edit(parent, dataType{kind: parentKind})
	if v.slot < 0 {
		v.slot = parent.add(field{string(v.name), optional, merged})
	} else {
		parent.fields[v.slot] = field{f.name, optional, merged}
	}
	return parent, nil
}

// maxDrafts stops a pass that has made so many layouts that it must fail with
// errTooWide.
const maxDrafts = 10 * MaxColumns

// declaredLayout is the layout for a value that has only its declaration to go
// by. A recursive type ends where it meets itself.
func (m *merger) declaredLayout(d *declared, inside []*declared, depth int) (*Layout, error) {
	switch {
	case d == nil || d.kind == kindUnknown || slices.Contains(inside, d):
		return nil, nil
	case len(m.drafts) > maxDrafts:
		return nil, errTooWide
	case !d.nested():
		return m.edit(nil, d.dataType), nil
	case depth+len(inside) >= MaxDepth:
		return nil, nil
	}
	l, names := m.edit(nil, d.dataType), d.names
	if d.kind != kindRecord {
		names = []string{""}
	}
	for _, name := range names {
		member := cmp.Or(d.item, d.fields[name])
		layout, err := m.declaredLayout(member, append(inside, d), depth)
		if err != nil {
			return nil, err
		}
		if layout != nil {
			l.add(field{name, member.optional, layout})
		}
	}
	if len(l.fields) == 0 {
		return nil, nil // Parquet has no empty group
	}
	return l, nil
}

// edit returns a copy of l that this pass may change, or a new layout of type t if l is
// nil.
func (m *merger) edit(l *Layout, t dataType) *Layout {
	if m.drafts[l] {
		return l
	}
	draft := &Layout{dataType: t}
	if l != nil {
		draft.fields, draft.slots = slices.Clone(l.fields), maps.Clone(l.slots)
	}
	if m.drafts == nil {
		m.drafts = map[*Layout]bool{}
	}
	m.drafts[draft] = true
	return draft
}

func (l *Layout) add(f field) (slot int) {
	if l.slots == nil {
		l.slots = map[string]int{}
	}
	l.slots[f.name] = len(l.fields)
	l.fields = append(l.fields, f)
	return len(l.fields) - 1
}

// count finishes the drafts by counting their columns.
func (m *merger) count(l *Layout) int {
	if m.drafts[l] {
		l.columns = l.ownColumns()
		for _, f := range l.fields {
			l.columns += m.count(f.Layout)
		}
	}
	return l.columns
}

// itemName stands in a column's path for an item of a list, or of a map, whose keys are data.
var itemName = fault.Name("value", 0, true)

// columnError is a fault in a column. Its cause reads on from the column's name.
type columnError struct {
	path  []fault.Private
	cause error
}

func (e *columnError) Error() string { return e.Unwrap().Error() }
func (e *columnError) Unwrap() error {
	return fault.Errorf("column %v %w", fault.Path(e.path...), e.cause)
}

func within(name fault.Private, err error) error {
	if inner, ok := errors.AsType[*columnError](err); ok {
		return &columnError{slices.Concat([]fault.Private{name}, inner.path), inner.cause}
	}
	return &columnError{[]fault.Private{name}, err}
}
