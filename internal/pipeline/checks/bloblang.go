package checks

import (
	"regexp"
	"strings"
)

var (
	stringOrComment = regexp.MustCompile(`(?s)""".*?"""|"(?:[^"\\\n]|\\.)*"|#[^\n]*`)
	assignment      = regexp.MustCompile(`(?m)(?:^|\{)[ \t]*([\w." ]+?)[ \t]*=[^=>]`)
	deletedCall     = regexp.MustCompile(`\bdeleted\(\s*\)`)
	failureCall     = regexp.MustCompile(`\berror(?:ed)?\(\s*\)`)
)

// code returns a mapping with its strings and comments blanked out.
func code(mapping string) string {
	return stringOrComment.ReplaceAllStringFunc(mapping, func(text string) string {
		if text[0] == '#' {
			return ""
		}
		return `""`
	})
}

func mentionsFailure(mapping string) bool { return failureCall.MatchString(code(mapping)) }

// dropsMessage reports whether deleted() is given to the whole message, rather
// than to a field, an element or metadata. Benthos shows no syntax tree, so it
// judges by the text.
func dropsMessage(mapping string) bool {
	mapping = code(mapping)
	for _, call := range deletedCall.FindAllStringIndex(mapping, -1) {
		target, expression := "root", mapping[:call[0]]
		if all := assignment.FindAllStringSubmatchIndex(expression, -1); all != nil {
			last := all[len(all)-1]
			target, expression = expression[last[2]:last[3]], expression[last[3]:]
		}
		nested := strings.Count(expression, "(") > strings.Count(expression, ")") && strings.Contains(expression, "map_each")
		if target == "root" && !nested && !strings.HasSuffix(strings.TrimSpace(expression), ":") {
			return true
		}
	}
	return false
}
