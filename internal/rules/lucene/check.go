package lucene

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// foreignSyntax finds what other dialects of regular expression mean and Lucene's does not.
var foreignSyntax = regexp.MustCompile(`^/\^|[^\\]\$/$|[^\\]\\[dDwWsSb]`)

var (
	comparison = regexp.MustCompile(`^([<>]=?)([-\\\d.].*)`)
	// equation finds a condition written as in SQL, which to Lucene is words without a field.
	equation = regexp.MustCompile(`^(([\pL_][\pL\d_.]*) *(==?|!=|<>|[<>]=?) *(-?[\pL\d_][\pL\d_.@-]*|"[^"\\]+"|'[^'"\\]+'))(?:[\s)]|$)`)
	isoDate  = regexp.MustCompile(`^\d{4}-\d\d`)
)

// checkLeaf warns about a clause that is valid but cannot do what its author meant.
func (p *parser) checkLeaf(field string, whole stretch, v value, q query) {
	leaf, isLeaf := q.(leafQuery)
	switch at := v.stretch(); {
	case at.start < p.explained:
	case q == nil && v.kind == tokSign:
		p.warn(at, fmt.Sprintf("%q is ignored; remove the space after it to make it an operator", v.text))
	case q == nil:
		p.warn(at, "this value has no words, so its clause is ignored")
	case v.kind == tokTerm && !p.followsColon(v.token) && operators[strings.ToUpper(v.text)] != tokEnd:
		p.warn(at, fmt.Sprintf("%q is a word to search for; the operator is %s", v.text, strings.ToUpper(v.text)), strings.ToUpper(v.text))
	case (strings.EqualFold(field, "_exists_") || strings.EqualFold(field, "_missing_")) && (v.kind == tokTerm || v.kind == tokQuoted):
		p.checkExists(field, whole, v)
	case v.kind == tokTerm && comparison.MatchString(v.text):
		parts := comparison.FindStringSubmatch(v.text)
		p.warn(at, "there are no comparison operators; write a range, such as [5 TO *] or {* TO 5}", asRange(parts[1], parts[2]))
	case field == "" && len(p.options.DefaultFields) == 0:
		p.checkFieldless(v)
	case field == "*" && q != everything{} && p.options.FieldGroups[field] == nil:
		p.warn(at, `field names take no wildcards, so this searches the field named "*"`)
	case v.kind == tokRegexp && foreignSyntax.MatchString(v.text):
		p.warn(at, `^, $, \d and \w are plain characters here; a pattern always covers a whole word, and [0-9] is a digit`)
	case v.kind == tokRangeOpen && isDateAsWords(v, q):
		p.warn(at, "a text range compares single words, and a date is several; declare the field a date")
	case isLeaf && leaf.about().impossible != "":
		p.warn(at, leaf.about().impossible)
	}
}

// checkExists warns about Elasticsearch's way to ask whether a field is there.
func (p *parser) checkExists(field string, whole stretch, v value) {
	name, _ := unescape(v.text) // the clause has compiled
	if v.kind == tokQuoted {
		name = name[1 : len(name)-1]
	}
	message, meant := fmt.Sprintf("there is no %s operator, so this searches a field with that name", field), escapeName(name)+":*"
	if !p.options.NumbersExist && p.options.FieldTypes[name] == inferred {
		message += "; * finds any word, and with numbers_exist any number too"
	}
	if strings.EqualFold(field, "_missing_") {
		meant = "(*:* -" + meant + ")"
	}
	p.warn(whole, message, meant)
}

func (p *parser) checkFieldless(v value) {
	const message = `this value has no field, so it searches the field named ""; write field:value or field:(a b), or set default fields`
	parts := equation.FindStringSubmatch(p.source[v.offset:])
	if parts == nil || operators[parts[4]] != tokEnd {
		p.warn(v.stretch(), message)
		return
	}
	name, operator, operand := parts[2], parts[3], strings.ReplaceAll(parts[4], "'", `"`)
	if strings.HasPrefix(operand, "-") {
		operand = `\` + operand
	}
	meant := name + ":" + operand
	switch operator {
	case "=", "==":
	case "!=", "<>":
		meant = "(*:* -" + meant + ")"
	default:
		meant = name + ":" + asRange(operator, operand)
	}
	p.explained = v.offset + len(parts[1])
	p.warn(stretch{v.offset, p.explained}, "there is no "+operator+" operator, and a value needs a field and a colon", meant)
}

func asRange(operator, operand string) string {
	forms := map[string]string{">": "{%s TO *]", ">=": "[%s TO *]", "<": "[* TO %s}", "<=": "[* TO %s]"}
	return fmt.Sprintf(forms[operator], strings.TrimPrefix(operand, `\`))
}

func (p *parser) followsColon(t token) bool {
	return strings.HasSuffix(strings.TrimRight(p.source[:t.offset], spaces), ":")
}

func isDateAsWords(v value, q query) bool {
	t, ok := q.(*wordTest)
	return ok && !t.field.analyzer.CanContain('-') && (isoDate.MatchString(v.lower.text) || isoDate.MatchString(v.upper.text))
}

// CanMatch reports whether any document could match query n. It may err towards yes.
func (s *Set) CanMatch(n int) bool { return canMatch(s.queries[n]) }

func canMatch(q query) bool {
	switch q := q.(type) {
	case leafQuery:
		return q.about().impossible == ""
	case *group:
		banned := map[leaf]bool{}
		for _, prohibited := range q.prohibited {
			if l, ok := prohibited.(leafQuery); ok {
				banned[*l.about()] = true
			}
		}
		hopeless := func(q query) bool {
			l, ok := q.(leafQuery)
			return ok && banned[*l.about()] || !canMatch(q)
		}
		switch {
		case slices.Contains(q.prohibited, query(everything{})):
			return false
		case len(q.required) > 0:
			return !slices.ContainsFunc(q.required, hopeless)
		}
		return slices.ContainsFunc(q.optional, func(q query) bool { return !hopeless(q) })
	}
	return true
}
