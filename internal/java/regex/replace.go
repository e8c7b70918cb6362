package regex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Replacer is a pattern with a replacement, safe for concurrent use.
type Replacer struct {
	pattern  *regexp.Regexp
	template string // as regexp.Expand reads it
}

// Replacer translates a Java replacement string, in which $1 and ${name} stand
// for groups and a backslash makes the next character plain text.
func (r *Regexp) Replacer(replacement string) (_ *Replacer, err error) {
	if repeatsNothing(r.tree) {
		return nil, errors.New("the pattern repeats something that can be empty, as (a*)* does, and Go would match other parts of the text than Java")
	}
	var template strings.Builder
	for rest := replacement; rest != ""; {
		c := rest[0]
		rest = rest[1:]
		switch {
		case c == '$':
			var group int
			if group, rest, err = r.reference(rest); err != nil {
				return nil, err
			}
			if insideRepeatedGroup(r.tree, group, false) {
				return nil, fmt.Errorf("group %d lies inside a repeated group, where Go and Java can capture different text", group)
			}
			fmt.Fprintf(&template, "${%d}", group)
		case c != '\\':
			template.WriteByte(c)
		case rest == "":
			return nil, errors.New("the replacement ends with a backslash")
		default:
			template.WriteString(strings.ReplaceAll(rest[:1], "$", "$$"))
			rest = rest[1:]
		}
	}
	return &Replacer{pattern: r.anywhere, template: template.String()}, nil
}

// ReplaceFirst replaces the first match in text, as Java's method of that name does.
func (r *Replacer) ReplaceFirst(text string) string {
	match := r.pattern.FindStringSubmatchIndex(text)
	if match == nil {
		return text
	}
	return string(r.pattern.ExpandString([]byte(text[:match[0]]), r.template, text, match)) + text[match[1]:]
}

// reference reads the group after a dollar sign. Java takes digits for as long
// as they still name a group.
func (r *Regexp) reference(text string) (group int, rest string, err error) {
	if name, after, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(name, "{") {
		if group = r.anywhere.SubexpIndex(name[1:]); group < 0 {
			return 0, "", fmt.Errorf("the pattern has no group named %q", name[1:])
		}
		return group, after, nil
	}
	digits := 0
	for ; digits < len(text) && '0' <= text[digits] && text[digits] <= '9'; digits++ {
		longer := group*10 + int(text[digits]-'0')
		if longer > r.anywhere.NumSubexp() && digits == 0 {
			return 0, "", fmt.Errorf("the pattern has no group %d", longer)
		} else if longer > r.anywhere.NumSubexp() {
			break
		}
		group = longer
	}
	if digits == 0 {
		return 0, "", errors.New(`"$" must be followed by a group's number or {name}; write \$ for the character`)
	}
	return group, text[digits:], nil
}
