package lucene

import (
	"slices"
	"strings"
)

// An operand is a clause of a group as it was written.
type operand struct {
	stretch               // with its +, - or NOT
	conjunction tokenKind // before it; tokEnd for none
	negated     bool
	isStray     bool // a detached sign, or a value without words
}

// checkOperators warns about a group that mixes OR with AND or NOT. People read those
// with precedence, and Lucene does not. It reports whether it warned.
func (p *parser) checkOperators(operands []operand, clauses []clause) bool {
	if slices.ContainsFunc(operands, func(o operand) bool { return o.isStray }) {
		return false // there is no telling what was meant until that is mended
	}
	hasAnd := slices.ContainsFunc(operands, func(o operand) bool { return o.conjunction == tokAnd })
	alternatives, factors := splitAt(operands, isOr), splitAt(operands, isNotOr)
	if len(alternatives) == 1 || !hasAnd && isReadAsWritten(factors) {
		return false
	}
	readings := []string{p.andFirst(alternatives), p.orFirst(factors)}
	if !hasAnd || p.offersChoices(factors) { // in "a b OR c", the OR looks tighter than the space
		slices.Reverse(readings)
	}
	message := "AND, OR and NOT have no precedence"
	if meaning := meaningOf(clauses); len(meaning) <= maxQuoted {
		message += ", so this means " + meaning
	}
	p.warn(stretch{operands[0].start, operands[len(operands)-1].end}, message, readings...)
	return true
}

// offersChoices spots "a:1 AND b:1 OR b:2", where each OR joins values of one field.
func (p *parser) offersChoices(factors [][]operand) bool {
	fieldOf := func(o operand) string {
		name, _, _ := strings.Cut(o.of(p.source), ":")
		return name
	}
	for _, run := range factors {
		if slices.ContainsFunc(run, func(o operand) bool { return fieldOf(o) != fieldOf(run[0]) }) {
			return false
		}
	}
	return slices.ContainsFunc(factors, func(run []operand) bool { return fieldOf(run[0]) != fieldOf(factors[0][0]) })
}

func isOr(o operand) bool       { return o.conjunction == tokOr }
func isNotOr(o operand) bool    { return o.conjunction != tokOr }
func isNegated(o operand) bool  { return o.negated }
func isAffirmed(o operand) bool { return !o.negated }

// splitAt cuts operands into runs.
func splitAt(operands []operand, startsRun func(operand) bool) (runs [][]operand) {
	start := 0
	for i := 1; i <= len(operands); i++ {
		if i == len(operands) || startsRun(operands[i]) {
			runs, start = append(runs, operands[start:i]), i
		}
	}
	return runs
}

// isReadAsWritten accepts one chain of ORs with exclusions beside it, as in "a OR b -c".
func isReadAsWritten(factors [][]operand) bool {
	chains := slices.DeleteFunc(slices.Clone(factors), func(run []operand) bool { return len(run) == 1 && run[0].negated })
	return len(chains) == 1 && !slices.ContainsFunc(chains[0], isNegated)
}

// andFirst writes the group with AND binding tighter than OR.
func (p *parser) andFirst(alternatives [][]operand) string {
	parts := make([]string, len(alternatives))
	for i, run := range alternatives {
		text := p.source[run[0].start:run[len(run)-1].end]
		switch {
		case !slices.ContainsFunc(run, isAffirmed):
			text = "(*:* " + text + ")"
		case len(run) > 1:
			text = "(" + text + ")"
		}
		parts[i] = text
	}
	return strings.Join(parts, " OR ")
}

// orFirst writes the group with OR binding tighter than AND.
func (p *parser) orFirst(factors [][]operand) string {
	parts := make([]string, len(factors))
	for i, run := range factors {
		if parts[i] = run[0].of(p.source); len(run) == 1 {
			continue
		}
		if parts[i] = p.andFirst(splitAt(run, isOr)); len(factors) > 1 {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, " AND ")
}

// meaningOf writes what a group does match, in a form that cannot be misread.
func meaningOf(clauses []clause) string {
	sources := map[Occur][]string{}
	for _, c := range clauses {
		sources[c.occur] = append(sources[c.occur], c.source)
	}
	parts := sources[Required]
	switch optional := sources[Optional]; {
	case len(parts) > 0:
	case len(optional) == 0:
		return "nothing"
	case len(optional) > 1 && len(sources[Prohibited]) > 0:
		parts = []string{"(" + strings.Join(optional, " OR ") + ")"}
	default:
		parts = []string{strings.Join(optional, " OR ")}
	}
	for _, prohibited := range sources[Prohibited] {
		parts = append(parts, "NOT "+prohibited)
	}
	return strings.Join(parts, " AND ")
}
