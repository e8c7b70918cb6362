package configfile

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	bareName   = regexp.MustCompile(`^(export\s+)?([A-Za-z_][\w.-]*)\s*(?:\s#.*)?$`)
	assignment = regexp.MustCompile(`^(?:export\s+)?([^\s=:]+)\s*[=:]\s*`)
	rulesStart = regexp.MustCompile(`^\[[\s\\]*\{`)
	// A quoted value, which may span lines, and the rest of the line on which it ends.
	quotedValue = regexp.MustCompile(`(?s)^(?:'([^']*)'|"((?:[^"\\]|\\.)*)")[ \t]*(?:#[^\n]*)?(?:\n|$)`)
	// A comment is cut only after a single word, since rules may hold " #".
	commentedWord = regexp.MustCompile(`^([^\s"'[]+)[ \t]+#[^\n]*\n?`)
	shellUnescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "")
)

// readEnvironment takes NAME=value lines. As for Docker, a backslash is an
// ordinary character; as for Compose and shells, a value may be quoted. A name
// alone takes its value from the environment that starts the container.
func readEnvironment(text string) ([]Entry, error) {
	var entries []Entry
	assigned := map[string]bool{}
	for number := 1; text != ""; {
		line, rest, _ := strings.Cut(text, "\n")
		content := unindent(line)
		switch bare, match := bareName.FindStringSubmatch(content), assignment.FindStringSubmatch(content); {
		case content == "", content[0] == '#':
		case bare != nil && bare[1] != "" && assigned[bare[2]]: // a shell exports what it has set
		case bare != nil:
			entries = append(entries, unknown(bare[2], number))
		case match == nil:
			return nil, fmt.Errorf("line %d: expected NAME=value", number)
		default:
			entry, written := Entry{Key: match[1], Line: number}, text[len(line)-len(content)+len(match[0]):]
			if entry.Value, rest = environmentValue(written); !strings.HasPrefix(written, "'") {
				entry = entry.substituted(likelyVariable)
			}
			entries, assigned[entry.Key] = append(entries, entry), true
		}
		number += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return entries, nil
}

func environmentValue(text string) (value, rest string) {
	if match := quotedValue.FindStringSubmatch(text); match != nil {
		return match[1] + shellUnescape.Replace(match[2]), text[len(match[0]):]
	}
	if match := commentedWord.FindStringSubmatch(text); match != nil {
		return match[1], text[len(match[0]):]
	}
	var joined strings.Builder
	var open brackets
	isRules := rulesStart.MatchString(text) // which may be spread over lines
	for more := true; more && text != ""; {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		line = strings.TrimSpace(line)
		if more = continues(line); more {
			line = line[:len(line)-1]
		}
		joined.WriteString(line)
		more = isRules && open.after(line) || more
	}
	value = joined.String()
	if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `"'`) {
		value = value[1 : len(value)-1] // quotes around text that has its own
	}
	return value, text
}

// brackets follows the nesting of JSON arrays from line to line.
type brackets struct {
	depth             int
	inString, escaped bool
}

// after reports whether an array is still open at the end of line.
func (b *brackets) after(line string) bool {
	for _, c := range []byte(line) {
		switch {
		case b.escaped, c == '\\':
			b.escaped = !b.escaped
		case c == '"':
			b.inString = !b.inString
		case b.inString:
		case c == '[':
			b.depth++
		case c == ']':
			b.depth--
		}
	}
	return b.depth > 0
}
