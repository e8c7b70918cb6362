package lucene

import (
	"fmt"
	"strconv"
)

const (
	maxQueryBytes = 1 << 20
	maxGroupDepth = 200
	maxNameBytes  = 1024
)

// A parser reads one query in Lucene's classic syntax, with AND as the default operator.
type parser struct {
	*Builder
	source    string
	tokens    []token
	next      int
	depth     int
	warnings  []Problem
	explained int // the offset up to which the last warning reaches, if it is about several clauses
	numbers   []numberClause
	// findsDepartures makes the warnings those of Departures.
	findsDepartures bool
}

func (p *parser) parse() (query, error) {
	if len(p.source) > maxQueryBytes {
		return nil, &Problem{Position: 1, Message: fmt.Sprintf("the query is longer than %d bytes; split it into several rules", maxQueryBytes)}
	}
	p.tokens = lex(p.source)
	if p.peek().kind == tokEnd {
		return nil, &Problem{Position: 1, Message: "the query is empty; write *:* to match everything"}
	}
	root, err := p.parseGroup("")
	if err != nil {
		return nil, err
	}
	if t := p.peek(); t.kind != tokEnd {
		return nil, p.unexpected(t)
	}
	if root == nil {
		root = newGroup(nil)
	}
	return root, nil
}

func (p *parser) peek() token { return p.tokens[p.next] }

// take consumes the next token if it is of one of the kinds.
func (p *parser) take(kinds ...tokenKind) (token, bool) {
	t := p.peek()
	for _, kind := range kinds {
		if t.kind == kind {
			p.next++
			return t, true
		}
	}
	return token{offset: t.offset}, false
}

// since returns the stretch from a token to the last one consumed.
func (p *parser) since(first token) stretch {
	return stretch{first.offset, p.tokens[p.next-1].stretch().end}
}

// parseGroup reads clauses up to a closing parenthesis or the end. It returns nil if all
// of them were dropped for having no words.
func (p *parser) parseGroup(field string) (query, error) {
	var clauses []clause
	var operands []operand
	first := p.peek()
	for atFirst := true; atFirst || p.peek().kind != tokEnd && p.peek().kind != tokClose; atFirst = false {
		var conjunction token
		if !atFirst {
			conjunction, _ = p.take(tokAnd, tokOr)
		}
		modifier, _ := p.take(tokPlus, tokMinus, tokNot)
		start := p.peek()
		q, err := p.parseClause(field)
		if err != nil {
			return nil, err
		}
		clauses = addClause(clauses, conjunction.kind, modifier.kind, clause{query: q, source: p.since(start).of(p.source)})
		operands = append(operands, operand{
			stretch: p.since(modifier), conjunction: conjunction.kind,
			negated: modifier.kind == tokMinus || modifier.kind == tokNot, isStray: q == nil || p.tokens[p.next-1].kind == tokSign,
		})
	}
	switch {
	case len(clauses) == 0:
		return nil, nil
	case len(clauses) == 1 && clauses[0].occur != Prohibited:
		return clauses[0].query, nil
	}
	g, misread := newGroup(clauses), !p.findsDepartures && p.checkOperators(operands, clauses)
	if len(g.required)+len(g.optional) > 0 {
		return g, nil
	}
	if p.options.PureNegation {
		return newGroup(append(clauses, clause{occur: Required, query: everything{}})), nil
	}
	if whole := p.since(first); !misread {
		p.warn(whole, "a group of only prohibited clauses matches nothing; add *:* to it", "*:* "+whole.of(p.source))
	}
	return g, nil
}

// addClause applies Lucene's operator rules: there is no precedence, and AND and OR only
// mark the clauses on either side of them.
func addClause(clauses []clause, conjunction, modifier tokenKind, c clause) []clause {
	c.occur = Required
	if conjunction == tokOr {
		c.occur = Optional
	}
	if last := len(clauses) - 1; last >= 0 && clauses[last].occur != Prohibited && (conjunction == tokAnd || conjunction == tokOr) {
		clauses[last].occur = c.occur
	}
	if modifier == tokMinus || modifier == tokNot {
		c.occur = Prohibited
	}
	if c.query == nil {
		return clauses
	}
	return append(clauses, c)
}

func (p *parser) parseClause(field string) (query, error) {
	first := p.peek()
	if name := p.peek(); (name.kind == tokTerm || name.kind == tokWildcard && name.text == "*") && p.tokens[p.next+1].kind == tokColon {
		p.next += 2
		var err error
		if field, err = unescape(name.text); err != nil {
			return nil, p.problem(name, err.Error())
		}
		if len(field) > maxNameBytes {
			return nil, p.problem(name, fmt.Sprintf("the field name is longer than %d bytes", maxNameBytes))
		}
	}
	open, isGroup := p.take(tokOpen)
	if !isGroup {
		return p.parseLeaf(field, first)
	}
	if p.depth++; p.depth > maxGroupDepth {
		return nil, p.problem(open, fmt.Sprintf("groups nest deeper than %d levels", maxGroupDepth))
	}
	q, err := p.parseGroup(field)
	if err != nil {
		return nil, err
	}
	if _, ok := p.take(tokClose); !ok {
		return nil, p.problem(open, `this "(" is never closed; write \( for the character`)
	}
	p.depth--
	p.take(tokBoost)
	return q, nil
}

// parseLeaf reads a value. Its clause began at first, which is the field's name if it has one.
func (p *parser) parseLeaf(field string, first token) (query, error) {
	t, ok := p.take(tokTerm, tokSign, tokPrefix, tokWildcard, tokRegexp, tokQuoted, tokRangeOpen)
	if !ok {
		return nil, p.unexpected(p.peek())
	}
	v := value{token: t}
	if t.kind == tokRangeOpen {
		var err error
		if v.lower, v.upper, err = p.parseRange(t); err != nil {
			return nil, err
		}
		p.take(tokBoost)
	} else {
		_, boosted := p.take(tokBoost) // there are no scores to boost
		tilde, _ := p.take(tokTilde)
		v.tilde = tilde.text
		if !boosted {
			p.take(tokBoost)
		}
	}
	v.end = p.since(t).end
	q, err := p.search(field, v)
	if err != nil {
		return nil, newProblem(p.source, v.stretch(), err.Error())
	}
	if p.findsDepartures {
		p.checkDeparture(field, v, q)
	} else {
		p.checkLeaf(field, p.since(first), v, q)
		p.noteNumbers(field, v, q)
	}
	return q, nil
}

func (p *parser) parseRange(open token) (lower, upper bound, err error) {
	first, hasFirst := p.take(tokRangeEnd, tokRangeQuoted)
	to, _ := p.take(tokRangeEnd)
	second, hasSecond := p.take(tokRangeEnd, tokRangeQuoted)
	closing, closed := p.take(tokRangeClose)
	if !hasFirst || to.text != "TO" || !hasSecond || !closed {
		return lower, upper, p.problem(open, fmt.Sprintf(`a range is written [a TO b] or {a TO b}, with spaces around an upper-case TO; write \%s for the character`, open.text))
	}
	if lower, err = p.readBound(first, open.text == "["); err == nil {
		upper, err = p.readBound(second, closing.text == "]")
	}
	return lower, upper, err
}

func (p *parser) readBound(t token, inclusive bool) (bound, error) {
	b := bound{text: t.text, inclusive: inclusive, open: t.text == "*", quoted: t.kind == tokRangeQuoted}
	if b.quoted {
		b.text = t.text[1 : len(t.text)-1]
	}
	var err error
	if b.text, err = unescape(b.text); err != nil {
		return b, p.problem(t, err.Error())
	}
	return b, nil
}

// unexpected explains a token that cannot stand where it does, guessing what was meant.
func (p *parser) unexpected(t token) error {
	var previous token
	if p.next > 0 {
		previous = p.tokens[p.next-1]
	}
	isWord := t.text == "AND" || t.text == "OR" || t.text == "NOT"
	var hint string
	switch {
	case t.kind == tokInvalid:
		return newProblem(p.source, stretch{t.offset, len(p.source)}, t.text)
	case t.kind == tokEnd:
		return p.problem(t, fmt.Sprintf("the query ends after %q; add what to search for", previous.text))
	case previous.kind == tokColon && isWord:
		hint = fmt.Sprintf("write %q in quotes to search for the word", t.text)
	case previous.kind == tokColon && (t.kind == tokMinus || t.kind == tokPlus):
		name, operand := p.tokens[p.next-2].text, ""
		if following := p.tokens[p.next+1]; following.kind == tokTerm {
			operand = following.text
		}
		hint = fmt.Sprintf(`write %s:\%s%s, or put the sign before the field name to make it an operator`, name, t.text, operand)
	case t.kind == tokAnd || t.kind == tokOr:
		hint = "it needs a clause on each side"
	case t.kind == tokNot || t.kind == tokMinus || t.kind == tokPlus:
		hint = "a clause takes only one of +, -, ! and NOT, before its field name"
	case t.kind == tokClose && previous.kind == tokOpen:
		hint = "a group cannot be empty"
	case t.kind == tokColon && (previous.kind == tokPrefix || previous.kind == tokWildcard):
		hint = `field names take no wildcards; write \: for the character`
	default:
		hint = fmt.Sprintf(`write \%s for the character, or put the value in quotes`, t.text[:1])
	}
	return p.problem(t, fmt.Sprintf("unexpected %s; %s", strconv.Quote(t.text), hint))
}
