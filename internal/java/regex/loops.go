package regex

import (
	"regexp/syntax"
	"slices"
)

// Java backtracks through a repetition and Go does not. This file finds the
// patterns in which that shows.

func isLoop(e *syntax.Regexp) bool {
	return e.Op == syntax.OpStar || e.Op == syntax.OpPlus || e.Op == syntax.OpRepeat && (e.Max < 0 || e.Max > 1)
}

func repeatsNothing(e *syntax.Regexp) bool {
	return isLoop(e) && canBeEmpty(e.Sub[0]) || slices.ContainsFunc(e.Sub, repeatsNothing)
}

func countsNothing(e *syntax.Regexp) bool {
	return e.Op == syntax.OpRepeat && e.Min > 1 && canBeEmpty(e.Sub[0]) || slices.ContainsFunc(e.Sub, countsNothing)
}

func canBeEmpty(e *syntax.Regexp) bool {
	switch e.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpAlternate:
		return slices.ContainsFunc(e.Sub, canBeEmpty)
	case syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return e.Min == 0 || canBeEmpty(e.Sub[0])
	default:
		return !slices.ContainsFunc(e.Sub, func(sub *syntax.Regexp) bool { return !canBeEmpty(sub) })
	}
}

// insideRepeatedGroup finds the groups whose captures Java does not undo when
// it backs out of a repetition.
func insideRepeatedGroup(e *syntax.Regexp, group int, repeated bool) bool {
	if e.Op == syntax.OpCapture && e.Cap == group {
		return repeated
	}
	if isLoop(e) || e.Op == syntax.OpRepeat {
		if body := e.Sub[0]; body.Op != syntax.OpCapture || body.Cap != group {
			repeated = true
		}
	}
	return slices.ContainsFunc(e.Sub, func(sub *syntax.Regexp) bool { return insideRepeatedGroup(sub, group, repeated) })
}
