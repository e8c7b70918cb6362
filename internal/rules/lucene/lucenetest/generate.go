// Package lucenetest generates queries and documents over a vocabulary small enough
// for them to meet often.
package lucenetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

var (
	fields = []string{"t", "t", "t", "u", "n", "n", "o.t", "o.n"}
	words  = []string{
		"a", "a", "b", "b", "c", "ab", "ba", "abc", "acb", "fox", "Fox", "FOXES", "box", "café", "CAFE", "straße",
		"o'brien", "a.b", "user_id", "7", "007", "12", "1.5", "東京", "ёж", "true",
	}
	separators = []string{" ", " ", " ", " ", ", ", "-", "/", "! "}
	numbers    = []string{
		"0", "1", "2", "7", "12", "-3", "71", "9007199254740993", "9223372036854775879", "-9223372036854775879",
		"0.0", "-0.0", "0.5", "1.5", "7.0", "-2.5", "1e3",
	}
	javaNumbers = []string{"007", "+7", "7d", ".5", "1E3f", "0x1.8p0", "NaN", "Infinity", "٧"}
	regexpAtoms = []string{
		"a", "b", "c", "f", "o", "x", "F", "é", "7", ".", ".", "@", "#", "[a-c]", "[^ab]", "[A-F]", "[0-9]", `"ox"`, "()",
		"<1-12>", "<005-100>", `\d`, `\.`, "^", "$",
	}
)

// Generator makes random queries and documents.
type Generator struct{ *rand.Rand }

// New returns a Generator that repeats itself for a seed.
func New(seed uint64) Generator { return Generator{rand.New(rand.NewPCG(seed, 0))} }

func (g Generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g Generator) repeat(least, most int, item, separator func() string) string {
	var text strings.Builder
	for i := range least + g.IntN(most-least+1) {
		if i > 0 {
			text.WriteString(separator())
		}
		text.WriteString(item())
	}
	return text.String()
}

func always(text string) func() string { return func() string { return text } }

// Document returns a JSON object, with repeated and dotted keys among others.
func (g Generator) Document() string {
	return fmt.Sprintf(`{"t":%s,"u":%s,"n":%s,"o":[{"t":%s,"n":%s},{"n":%s,"x":{"t":"a"}}],%q:%s}`,
		g.text(), g.value(), g.value(), g.value(), g.pick(numbers...), g.value(), g.pick("x", "x", "t", "n", "o", "o.t", ""), g.value())
}

func (g Generator) text() string {
	word := func() string { return g.pick(words[:g.vocabulary()]...) }
	return strconv.Quote(g.repeat(0, 12, word, func() string { return g.pick(separators...) }))
}

// vocabulary favours the first few words, so that phrases repeat them and are found.
func (g Generator) vocabulary() int { return []int{5, len(words)}[g.IntN(2)] }

func (g Generator) value() string {
	switch g.IntN(8) {
	case 0, 1:
		return g.text()
	case 2:
		return g.pick("null", "true", "false", "{}", `""`)
	case 3, 4:
		return "[" + g.repeat(0, 3, g.value, always(",")) + "]"
	}
	return g.pick(numbers...)
}

// Query returns a query that is nearly always valid.
func (g Generator) Query() string { return g.clauses(2, true) }

// Typo returns a query with one character added, removed or replaced.
func (g Generator) Typo() string {
	query := []rune(g.Query())
	at := g.IntN(len(query))
	added := []rune(g.pick("", "", " ", "\t", `\`, `"`, "(", ")", "[", "]", "{", "}", ":", "^", "~", "*", "?", "/", "+", "-", "!", "&", "|", "1", "."))
	return string(slices.Replace(query, at, at+g.IntN(2), added...))
}

func (g Generator) clauses(depth int, needField bool) string {
	clause := func() string {
		modifier, field := g.pick("", "", "", "", "", "", "+", "-", "NOT ", "!", "- "), ""
		if needField && g.IntN(30) > 0 {
			field = g.pick(fields...) + ":"
		}
		boost := g.pick("", "", "", "", "", "", "", "", "^2", "^0")
		switch n := g.IntN(20); {
		case n == 0:
			return modifier + "*:*"
		case n == 19:
			return modifier + field + "(" + g.pick(numbers[:5]...) + " " + g.pick(numbers[:5]...) + ")"
		case n < 3 && depth > 0:
			return modifier + "(" + g.clauses(depth-1, needField) + ")" + boost
		case n < 5 && depth > 0:
			return modifier + field + "(" + g.clauses(depth-1, false) + ")" + boost
		}
		return modifier + field + g.leaf() + boost
	}
	return g.repeat(1, 1+g.IntN(4), clause, func() string { return g.pick(" ", " ", " AND ", " OR ", " OR ", " && ", " || ") })
}

func (g Generator) leaf() string {
	word := func() string { return g.pick(words[:g.vocabulary()]...) }
	number := func() string { return g.pick(g.pick(numbers...), g.pick(numbers...), g.pick(javaNumbers...)) }
	switch g.IntN(10) {
	case 0:
		return g.repeat(1, 2, word, always("-"))
	case 1:
		return g.pick(word(), word(), `\u0061`, `\,`)
	case 2:
		return strings.NewReplacer("-", `\-`, "+", `\+`).Replace(number())
	case 3, 4:
		return `"` + g.repeat(0, 5, word, always(" ")) + `"` + g.pick("", "", "~1", "~2", "~3", "~5", "~", "~1.5")
	case 5:
		return g.repeat(1, 3, func() string { return g.pick("*", "*", "?", "a", "b", "Fo", "x", "É", word()) }, always(""))
	case 6:
		return "/" + g.regexp(2) + "/"
	case 7:
		return word() + g.pick("~", "~0", "~1", "~2", "~3", "~0.5", "~0.8")
	}
	end := func() string { return g.pick("*", number(), number(), number(), word(), strconv.Quote(number())) }
	return g.pick("[", "{") + end() + " TO " + end() + g.pick("]", "}")
}

func (g Generator) regexp(depth int) string {
	piece := func() string {
		atom := g.pick(regexpAtoms...)
		if depth > 0 && g.IntN(5) == 0 {
			atom = "(" + g.regexp(depth-1) + ")"
		}
		return g.pick("", "", "", "", "", "", "~") + atom + g.pick("", "", "", "", "?", "*", "+", "{2}", "{0,2}", "{1,}")
	}
	return g.repeat(1, 4, piece, func() string { return g.pick("", "", "", "", "|", "&") })
}
