package parquet

import "fmt"

// nameBytesPerColumn is how much of a name takes as much room as a column does.
const nameBytesPerColumn = 128

// Union is the columns of many layouts. Unlike a Layout it grows in place, so
// adding to it and selecting from it cost no more when it is wide. The zero
// value is empty. It is not safe for concurrent use.
type Union struct {
	root      node
	columns   int
	nameBytes int

	records int // added so far, which is the clock that node.last reads
	lastSum int // of node.last over all columns
}

// node is a field of a Union.
type node struct {
	dataType
	name     string // empty for the item of a list or a map
	optional bool   // in some layout
	layouts  int    // how many had it
	last     int    // when a layout last had it

	members []*node
	byName  map[string]*node
}

// ownColumns counts a leaf, or a map's key.
func (t dataType) ownColumns() int {
	if t.kind == kindMap || !t.nested() {
		return 1
	}
	return 0
}

// memberName is the name under which a Union keeps a member of this type.
func (t dataType) memberName(name string) string {
	if t.kind == kindRecord {
		return name
	}
	return ""
}

// Size is the number of columns, where a very long name counts as several.
func (u *Union) Size() int { return u.columns + u.nameBytes/nameBytesPerColumn }

// Add takes in a layout that Try has accepted, for rows that hold so many records.
func (u *Union) Add(l *Layout, records int) {
	u.records += records
	u.root.dataType = l.dataType
	u.add(&u.root, l)
}

func (u *Union) add(m *node, l *Layout) {
	u.lastSum += m.ownColumns() * (u.records - m.last)
	m.layouts, m.last = m.layouts+1, u.records
	for _, f := range l.fields {
		name := l.memberName(f.name)
		inner := m.byName[name]
		if inner == nil {
			if m.byName == nil {
				m.byName = map[string]*node{}
			}
			inner = &node{dataType: f.dataType, name: name}
			m.members, m.byName[name] = append(m.members, inner), inner
			u.columns, u.nameBytes = u.columns+inner.ownColumns(), u.nameBytes+len(name)
		}
		inner.optional = inner.optional || f.optional
		u.add(inner, f.Layout)
	}
}

// Outcome is what a Union would be after an Add.
type Outcome struct {
	Columns, Records int
	// Idle counts the nulls that a file would hold for columns that have gone out
	// of use, and for the new ones in the earlier rows. A column that is seldom
	// used adds little, since only the nulls after its latest value count.
	Idle int
}

// Try says what Add would lead to. Its only error wraps ErrTypeChange.
func (u *Union) Try(l *Layout, records int) (Outcome, error) {
	o := Outcome{Columns: u.columns, Records: u.records + records}
	o.Idle = u.columns*o.Records - u.lastSum
	_, err := u.try(&o, &u.root, l)
	return o, err
}

// Check is Try for the layout of one row. Its error says which column changes type.
func (u *Union) Check(r *Row, l *Layout) error {
	path, err := u.try(new(Outcome), &u.root, l)
	if err != nil {
		return &columnError{r.namesAlong(path), err}
	}
	return nil
}

// try returns, with an error, the names of the nodes that lead to it.
func (u *Union) try(o *Outcome, m *node, l *Layout) (path []string, err error) {
	for _, f := range l.fields {
		switch inner := m.byName[l.memberName(f.name)]; {
		case inner == nil:
			o.Columns, o.Idle = o.Columns+f.columns, o.Idle+f.columns*u.records
		case inner.dataType != f.dataType:
			err = typeChange(inner.dataType, f.dataType)
		default:
			o.Idle -= inner.ownColumns() * (o.Records - inner.last)
			path, err = u.try(o, inner, f.Layout)
		}
		if err != nil {
			return append([]string{l.memberName(f.name)}, path...), err
		}
	}
	return nil, nil
}

func typeChange(from, to dataType) error {
	return fmt.Errorf("%w from %s to %s", ErrTypeChange, from, to)
}

// Layout returns every column, in the order in which they came.
func (u *Union) Layout() *Layout {
	l := u.root.layout()
	l.kind, l.nameBytes = kindRecord, u.nameBytes
	return l
}

func (m *node) layout() *Layout {
	l := &Layout{dataType: m.dataType, columns: m.ownColumns()}
	for _, inner := range m.members {
		l.addCounted(m.field(inner, inner.layout()))
	}
	return l
}

// field describes one of m's members, which is optional if any layout lacked it.
func (m *node) field(inner *node, l *Layout) field {
	return field{inner.name, inner.optional || inner.layouts < m.layouts, l}
}

func (l *Layout) addCounted(f field) {
	l.add(f)
	l.columns += f.columns
}

// Select returns the columns that the row names, as a base for its Fit, so that
// they keep their types. The top-level columns in always come first.
func (u *Union) Select(r *Row, always ...string) *Layout {
	l := &Layout{dataType: dataType{kind: kindRecord}}
	for _, name := range always {
		if m := u.root.byName[name]; m != nil && !m.nested() && !l.Has(name) {
			l.addCounted(u.root.field(m, m.layout()))
		}
	}
	u.root.selectInto(l, r, 0)
	return l
}

// selectInto adds to l what the container at r.tape[at] names of m's members.
func (m *node) selectInto(l *Layout, r *Row, at int) {
	for i := at + 1; i < r.tape[at].end; i = r.tape[i].end {
		v := &r.tape[i]
		var name []byte
		if l.kind == kindRecord {
			name = v.name
		}
		inner := m.byName[string(name)]
		if inner == nil || (inner.nested() || v.nested()) && inner.dataType != v.dataType {
			continue // Try finds the conflict, if the row has a value there
		}
		if slot, selected := l.slots[inner.name]; selected { // by an earlier item of a list
			f := l.fields[slot]
			l.columns -= f.columns
			inner.selectInto(f.Layout, r, i)
			l.columns += f.columns
			continue
		}
		selected := &Layout{dataType: inner.dataType, columns: inner.ownColumns()}
		if inner.selectInto(selected, r, i); !inner.nested() || len(selected.fields) > 0 {
			l.addCounted(m.field(inner, selected))
		}
	}
}

// FirstFlat returns the name of the first top-level column that is not nested, or "".
func (u *Union) FirstFlat() string {
	for _, m := range u.root.members {
		if !m.nested() {
			return m.name
		}
	}
	return ""
}
