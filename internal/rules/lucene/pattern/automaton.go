// Package pattern matches whole words against Lucene's wildcards, regular expressions and
// fuzzy terms, in time proportional to the word's length.
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	maxLength = 10_000    // characters in a pattern
	maxDepth  = 100       // nested groups and operators
	maxStates = 10_000    // as in Lucene
	maxWork   = 8_000_000 // steps to build one automaton
)

var (
	errTooLong    = fmt.Errorf("the pattern is longer than %d characters", maxLength)
	errTooComplex = errors.New("the pattern is too complex; split it, or lower its repeat counts")
)

// Automaton is a compiled pattern. It is safe for concurrent use.
type Automaton struct {
	// Steps is the work that compiling it took, which is the same on every machine.
	Steps int

	// Characters that the pattern treats alike form a class; starts holds the first of each.
	starts     []rune
	asciiClass [utf8.RuneSelf]uint8
	next       []uint16 // by state, then class
	accepts    []bool
}

const (
	deadState  = 0
	startState = 1
)

func (b *builder) compile(root *expr) (*Automaton, error) {
	if b.work += len(b.known); b.work > maxWork {
		return nil, errTooComplex
	}
	a := &Automaton{starts: b.classStarts()}
	for r := range a.asciiClass {
		a.asciiClass[r] = uint8(a.classOf(rune(r)))
	}
	states := []*expr{deadState: b.nothing, startState: root}
	numbers := map[*expr]int{root: startState}
	numbers[b.nothing] = deadState
	for i := 0; i < len(states); i++ {
		a.accepts = append(a.accepts, states[i].nullable)
		for _, r := range a.starts {
			target := b.derive(states[i], r)
			number, ok := numbers[target]
			if !ok {
				number = len(states)
				numbers[target] = number
				states = append(states, target)
			}
			if len(states) > maxStates || b.work > maxWork {
				return nil, errTooComplex
			}
			a.next = append(a.next, uint16(number))
		}
	}
	a.Steps = b.work
	return a, nil
}

func (b *builder) classStarts() []rune {
	starts := []rune{0}
	for _, e := range b.known {
		for _, s := range e.chars {
			starts = append(starts, s.lo)
			if s.hi < unicode.MaxRune {
				starts = append(starts, s.hi+1)
			}
		}
	}
	slices.Sort(starts)
	return slices.Clip(slices.Compact(starts))
}

func (a *Automaton) classOf(r rune) int {
	class, isStart := slices.BinarySearch(a.starts, r)
	if !isStart {
		class--
	}
	return class
}

func (a *Automaton) classSpan(class int) span {
	if class+1 == len(a.starts) {
		return span{a.starts[class], unicode.MaxRune}
	}
	return span{a.starts[class], a.starts[class+1] - 1}
}

func (a *Automaton) targets(state int) []uint16 {
	return a.next[state*len(a.starts):][:len(a.starts)]
}

// Match reports whether the whole of word matches.
func (a *Automaton) Match(word []byte) bool {
	state := startState
	for i := 0; i < len(word) && state != deadState; {
		var class int
		if b := word[i]; b < utf8.RuneSelf {
			class = int(a.asciiClass[b])
			i++
		} else {
			r, size := utf8.DecodeRune(word[i:])
			class = a.classOf(r)
			i += size
		}
		state = int(a.next[state*len(a.starts)+class])
	}
	return a.accepts[state]
}

// Prefix returns text that every matching word begins with.
func (a *Automaton) Prefix() string {
	var prefix []rune
	alive := func(target uint16) bool { return target != deadState }
	for state := startState; !a.accepts[state] && len(prefix) < len(a.accepts); {
		targets := a.targets(state)
		class := slices.IndexFunc(targets, alive)
		if class < 0 || slices.ContainsFunc(targets[class+1:], alive) {
			break
		}
		s := a.classSpan(class)
		if s.lo != s.hi {
			break
		}
		prefix = append(prefix, s.lo)
		state = int(targets[class])
	}
	return string(prefix)
}

// Satisfiable reports whether some word made of allowed characters matches.
func (a *Automaton) Satisfiable(allowed func(rune) bool) bool {
	usable := make([]bool, len(a.starts))
	for class := range usable {
		s := a.classSpan(class)
		for r := s.lo; r <= s.hi && !usable[class]; r++ {
			usable[class] = allowed(r)
		}
	}
	reached := make([]bool, len(a.accepts))
	for queue := []int{startState}; len(queue) > 0; queue = queue[1:] {
		if a.accepts[queue[0]] {
			return true
		}
		for class, target := range a.targets(queue[0]) {
			if usable[class] && !reached[target] {
				reached[target] = true
				queue = append(queue, int(target))
			}
		}
	}
	return false
}
