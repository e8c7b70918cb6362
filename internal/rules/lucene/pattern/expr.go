package pattern

import (
	"encoding/binary"
	"slices"
	"unicode"
)

type operator uint8

const (
	opEmpty operator = iota // the empty string
	opChars
	opConcat
	opUnion
	opIntersect
	opComplement
	opRepeat
	opState // of a subAutomaton
)

const unbounded = -1

// A span is the characters from lo to hi, both included.
type span struct{ lo, hi rune }

// An expr is a regular expression. A builder makes each distinct one once, so pointers compare.
type expr struct {
	id       int
	op       operator
	nullable bool // it matches the empty string
	operands []*expr
	chars    []span
	min, max int

	automaton, state int
}

// A builder makes expressions in a canonical form, which keeps their derivatives few.
type builder struct {
	known                    map[string]*expr
	key                      []byte
	work                     int
	nothing, empty, anything *expr
	anyChar                  *expr
	subAutomata              []subAutomaton
}

func newBuilder() *builder {
	b := &builder{known: map[string]*expr{}}
	b.nothing = b.chars()
	b.empty = b.intern(expr{op: opEmpty, nullable: true})
	b.anyChar = b.chars(span{0, unicode.MaxRune})
	b.anything = b.repeat(b.anyChar, 0, unbounded)
	return b
}

func (b *builder) intern(e expr) *expr {
	b.work += 1 + len(e.operands)
	key := b.key[:0]
	for _, n := range [...]int{int(e.op), e.min, e.max, e.automaton, e.state} {
		key = binary.AppendVarint(key, int64(n))
	}
	for _, operand := range e.operands {
		key = binary.AppendVarint(key, int64(operand.id))
	}
	for _, s := range e.chars {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(s.lo)), int64(s.hi))
	}
	b.key = key
	if known, ok := b.known[string(key)]; ok {
		return known
	}
	made := e
	made.id = len(b.known)
	b.known[string(key)] = &made
	return &made
}

func (b *builder) chars(spans ...span) *expr {
	return b.intern(expr{op: opChars, chars: spans})
}

func (b *builder) literal(text string) *expr {
	e := b.empty
	for _, r := range slices.Backward([]rune(text)) {
		e = b.concat(b.chars(span{r, r}), e)
	}
	return e
}

func (b *builder) sequence(parts []*expr) *expr {
	e := b.empty
	for _, part := range slices.Backward(parts) {
		e = b.concat(part, e)
	}
	return e
}

func (b *builder) concat(head, tail *expr) *expr {
	switch {
	case head == b.nothing || tail == b.nothing:
		return b.nothing
	case head == b.empty:
		return tail
	case tail == b.empty:
		return head
	}
	return b.intern(expr{op: opConcat, operands: []*expr{head, tail}, nullable: head.nullable && tail.nullable})
}

func (b *builder) union(operands ...*expr) *expr {
	return b.combine(opUnion, operands, b.nothing, b.anything)
}

func (b *builder) intersect(operands ...*expr) *expr {
	return b.combine(opIntersect, operands, b.anything, b.nothing)
}

// combine flattens, sorts and deduplicates the operands of a union or an intersection.
func (b *builder) combine(op operator, operands []*expr, neutral, absorbing *expr) *expr {
	var flat []*expr
	for _, e := range operands {
		switch {
		case e == absorbing:
			return absorbing
		case e.op == op:
			flat = append(flat, e.operands...)
		case e != neutral:
			flat = append(flat, e)
		}
	}
	b.work += len(flat)
	slices.SortFunc(flat, func(x, y *expr) int { return x.id - y.id })
	flat = slices.Compact(flat)
	switch len(flat) {
	case 0:
		return neutral
	case 1:
		return flat[0]
	}
	nullable := slices.ContainsFunc(flat, func(e *expr) bool { return e.nullable })
	if op == opIntersect {
		nullable = !slices.ContainsFunc(flat, func(e *expr) bool { return !e.nullable })
	}
	return b.intern(expr{op: op, operands: flat, nullable: nullable})
}

func (b *builder) complement(e *expr) *expr {
	switch {
	case e == b.nothing:
		return b.anything
	case e == b.anything:
		return b.nothing
	case e.op == opComplement:
		return e.operands[0]
	}
	return b.intern(expr{op: opComplement, operands: []*expr{e}, nullable: !e.nullable})
}

func (b *builder) repeat(e *expr, least, most int) *expr {
	switch {
	case most != unbounded && least > most:
		return b.nothing
	case most == 0 || e == b.empty:
		return b.empty
	case e.op == opRepeat && e.min == 0 && e.max == unbounded:
		return e
	case e.nullable:
		least = 0
	}
	return b.intern(expr{op: opRepeat, operands: []*expr{e}, min: least, max: most, nullable: least == 0})
}

// derive returns what must follow r for a string that begins with r to match e (Brzozowski's
// derivative). Unlike a Thompson automaton, it handles intersection and complement directly.
func (b *builder) derive(e *expr, r rune) *expr {
	if b.work++; b.work > maxWork {
		return b.nothing // over the work limit, which compile will notice and report
	}
	switch e.op {
	case opChars:
		b.work += len(e.chars) / 16
		if slices.ContainsFunc(e.chars, func(s span) bool { return s.lo <= r && r <= s.hi }) {
			return b.empty
		}
	case opConcat:
		head, tail := e.operands[0], e.operands[1]
		rest := b.distribute(b.derive(head, r), tail)
		if head.nullable {
			return b.union(rest, b.derive(tail, r))
		}
		return rest
	case opUnion:
		return b.union(b.deriveEach(e.operands, r)...)
	case opIntersect:
		return b.intersect(b.deriveEach(e.operands, r)...)
	case opComplement:
		return b.complement(b.derive(e.operands[0], r))
	case opState:
		sub := b.subAutomata[e.automaton]
		return sub.states[sub.targets(e.state)[sub.classOf(r)]]
	case opRepeat:
		most := e.max
		if most != unbounded {
			most--
		}
		return b.distribute(b.derive(e.operands[0], r), b.repeat(e.operands[0], max(e.min-1, 0), most))
	}
	return b.nothing
}

func (b *builder) deriveEach(operands []*expr, r rune) []*expr {
	derived := make([]*expr, len(operands))
	for i, e := range operands {
		derived[i] = b.derive(e, r)
	}
	return derived
}

// distribute rewrites (x|y)z as xz|yz, so that equal states are recognised as equal.
func (b *builder) distribute(head, tail *expr) *expr {
	if head.op != opUnion {
		return b.concat(head, tail)
	}
	branches := make([]*expr, len(head.operands))
	for i, e := range head.operands {
		branches[i] = b.concat(e, tail)
	}
	return b.union(branches...)
}
