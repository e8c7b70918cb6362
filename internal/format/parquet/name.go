package parquet

import (
	"iter"

	"github.com/nekton/nekton/internal/fault"
)

// Name returns a top-level column's name for a message: the name itself if the row's
// schema or a pin declares it, and otherwise its place in the row.
func (r *Row) Name(column string) fault.Private { return r.nameIn(0, []byte(column)) }

// Names yields each top-level field with its Name.
func (r *Row) Names() iter.Seq2[string, fault.Private] {
	return func(yield func(string, fault.Private) bool) {
		for at, place := 1, 1; at < len(r.tape); at, place = r.tape[at].end, place+1 {
			if name := string(r.tape[at].name); !yield(name, fault.Name(name, place, r.Declares(name))) {
				return
			}
		}
	}
}

// Declares reports whether the row's schema or a pin has a top-level field of this name.
func (r *Row) Declares(column string) bool {
	return r.root.member(column) != nil || r.pins[column] != nil
}

// member returns a record's field, or for an empty name the item of a list or a map. It may be nil.
func (d *declared) member(name string) *declared {
	switch {
	case d == nil:
		return nil
	case name == "":
		return d.item
	}
	return d.fields[name]
}

// nameIn is Name for a member of the record at some place on the tape.
func (r *Row) nameIn(at int, name []byte) fault.Private {
	_, place := r.find(at, string(name))
	return fault.Name(name, place, at == 0 && r.Declares(string(name)) || r.tape[at].declared.member(string(name)) != nil)
}

// find returns where a record's member is on the tape and among its siblings, or absent and 0.
func (r *Row) find(record int, name string) (at, place int) {
	for at, place = record+1, 1; at < r.tape[record].end; at, place = r.tape[at].end, place+1 {
		if string(r.tape[at].name) == name {
			return at, place
		}
	}
	return absent, 0
}

// namesAlong is Name for each step to a nested column, where "" is an item. Items may
// differ in their order, so the members of one have no place.
func (r *Row) namesAlong(path []string) []fault.Private {
	names := []fault.Private{r.Name(path[0])}
	at, _ := r.find(0, path[0])
	d := r.root.member(path[0])
	for _, name := range path[1:] {
		if d = d.member(name); name == "" {
			names, at = append(names, itemName), absent
			continue
		}
		place := 0
		if at != absent {
			at, place = r.find(at, name)
		}
		names = append(names, fault.Name(name, place, d != nil))
	}
	return names
}
