package configfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// readProperties follows java.util.Properties, and keeps line numbers and
// repeated keys, which the libraries for this format do not.
func readProperties(text string) ([]Entry, error) {
	var entries []Entry
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		if line := unindent(lines[i]); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		entry := Entry{Line: i + 1}
		var line string
		if line, i = joinContinued(lines, i); line == "" {
			continue
		}
		key, value := splitProperty(line)
		var keyErr, valueErr error
		entry.Key, keyErr = unescapeProperty(key)
		entry.Value, valueErr = unescapeProperty(value)
		if errors.Join(keyErr, valueErr) != nil {
			return nil, fmt.Errorf(`line %d: \u needs four hex digits; write a backslash as \\`, entry.Line)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func unindent(line string) string { return strings.TrimLeftFunc(line, unicode.IsSpace) }

// joinContinued returns the logical line that starts at first, and its last line.
func joinContinued(lines []string, first int) (joined string, last int) {
	var all strings.Builder
	for last = first; last < len(lines); last++ {
		line := unindent(lines[last])
		// Java ends the value at a backslash that has spaces after it. If the next line is
		// indented, a continuation was meant, so the spaces are dropped.
		if trimmed := strings.TrimRight(line, " \t"); continues(trimmed) && last+1 < len(lines) && unindent(lines[last+1]) != lines[last+1] {
			line = trimmed
		}
		if !continues(line) {
			all.WriteString(line)
			break
		}
		all.WriteString(line[:len(line)-1])
	}
	return all.String(), last
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func splitProperty(line string) (key, value string) {
	escaped := false
	for i, r := range line {
		if !escaped && (r == '=' || r == ':' || unicode.IsSpace(r)) {
			value = unindent(line[i:])
			if strings.HasPrefix(value, "=") || strings.HasPrefix(value, ":") {
				value = unindent(value[1:])
			}
			return line[:i], value
		}
		escaped = r == '\\' && !escaped
	}
	return line, ""
}

func unescapeProperty(text string) (string, error) {
	var units []uint16 // a pair of \u escapes may spell one character
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		r := runes[0]
		if r == '\\' && len(runes) > 1 {
			runes = runes[1:]
			if r = runes[0]; r == 'u' {
				unit, err := strconv.ParseUint(string(runes[1:min(5, len(runes))]), 16, 16)
				if err != nil || len(runes) < 5 {
					return "", strconv.ErrSyntax
				}
				units, runes = append(units, uint16(unit)), runes[4:]
				continue
			}
			if i := strings.IndexRune("tnrf", r); i >= 0 {
				r = rune("\t\n\r\f"[i])
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), nil
}
