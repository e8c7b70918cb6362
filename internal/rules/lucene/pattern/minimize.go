package pattern

import (
	"encoding/binary"
	"slices"
)

// A subAutomaton is a compiled part of a pattern, with an expression for each of its states.
type subAutomaton struct {
	*Automaton
	states []*expr
}

// minimal returns an equivalent of e that has as few derivatives as possible. Without it,
// nested complements grow automata full of states that differ only in form.
func (b *builder) minimal(e *expr) *expr {
	a, err := b.compile(e)
	if err != nil {
		return e // the whole pattern may yet be simpler, or else will be refused
	}
	blocks := b.equivalentStates(a)
	if blocks == nil {
		return e
	}
	sub := subAutomaton{a, make([]*expr, len(blocks))}
	for state, block := range blocks {
		leaves := func(target uint16) bool { return blocks[target] != block }
		switch {
		case block == blocks[deadState]:
			sub.states[state] = b.nothing
		case a.accepts[state] && !slices.ContainsFunc(a.targets(state), leaves):
			sub.states[state] = b.anything
		default:
			sub.states[state] = b.intern(expr{op: opState, automaton: len(b.subAutomata), state: int(block), nullable: a.accepts[state]})
		}
	}
	b.subAutomata = append(b.subAutomata, sub)
	return sub.states[startState]
}

// equivalentStates maps each state to the first one that accepts the same words, by Moore's
// method. It returns nil if that takes too much work.
func (b *builder) equivalentStates(a *Automaton) []uint16 {
	blocks := make([]uint16, len(a.accepts))
	var signature []byte
	for b.work <= maxWork {
		b.work += len(a.next)
		refined, firstWith := make([]uint16, len(blocks)), map[string]uint16{}
		for state := range blocks {
			if signature = append(signature[:0], 0); a.accepts[state] {
				signature[0] = 1
			}
			for _, target := range a.targets(state) {
				signature = binary.LittleEndian.AppendUint16(signature, blocks[target])
			}
			if _, seen := firstWith[string(signature)]; !seen {
				firstWith[string(signature)] = uint16(state)
			}
			refined[state] = firstWith[string(signature)]
		}
		if slices.Equal(blocks, refined) {
			return blocks
		}
		blocks = refined
	}
	return nil
}
