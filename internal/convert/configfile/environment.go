package configfile

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	dockerCommand = regexp.MustCompile(`(?m)^\s*(?:sudo +)?(?:docker|podman) +(?:run|service|container|create)\b`)
	assignment    = regexp.MustCompile(`^(?:export\s+)?([^\s=:]+)\s*[=:]\s*`)
	rulesStart    = regexp.MustCompile(`^\[[\s\\]*\{`)
	// A quoted value, which may span lines, and the rest of the line on which it ends.
	quotedValue = regexp.MustCompile(`(?s)^(?:'([^']*)'|"((?:[^"\\]|\\.)*)")[ \t]*(?:#[^\n]*)?(?:\n|$)`)
	// A comment is cut only after a single word, since rules may hold " #".
	commentedWord = regexp.MustCompile(`^([^\s"'[]+)[ \t]+#[^\n]*\n?`)
	shellUnescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "")
)

// readEnvironment takes NAME=value lines. As for Docker, a backslash is an
// ordinary character; as for Compose and shells, a value may be quoted.
func readEnvironment(text string) ([]Entry, error) {
	if start := dockerCommand.FindStringIndex(text); start != nil {
		return readDockerCommand(text[start[0]:], 1+strings.Count(text[:start[0]], "\n"))
	}
	var entries []Entry
	for number := 1; text != ""; {
		line, rest, _ := strings.Cut(text, "\n")
		if content := unindent(line); content != "" && content[0] != '#' {
			match := assignment.FindStringSubmatch(content)
			if match == nil {
				return nil, fmt.Errorf("line %d: expected NAME=value", number)
			}
			entry := Entry{Key: match[1], Line: number}
			entry.Value, rest = environmentValue(text[len(line)-len(content)+len(match[0]):])
			entries = append(entries, entry)
		}
		number += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return entries, nil
}

// readWorkerEnvironment takes the CONNECT_* variables of a worker's container.
func readWorkerEnvironment(text string) ([]Entry, error) {
	entries, err := readEnvironment(text)
	for i, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Key, "CONNECT_"); ok {
			entries[i].Key = strings.NewReplacer("___", "-", "__", "_", "_", ".").Replace(strings.ToLower(name))
		}
	}
	return entries, err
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

var (
	shellWord  = regexp.MustCompile(`(?s)^(?:\s|\\[ \t]*\n|#[^\n]*)*((?:'[^']*'|"(?:[^"\\]|\\.)*"|\\[^\n]|[^\s'"\\])*)`)
	shellQuote = regexp.MustCompile(`(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.`)
)

// readDockerCommand takes the -e options of a command.
func readDockerCommand(text string, line int) ([]Entry, error) {
	var entries []Entry
	for previous := ""; text != ""; {
		match := shellWord.FindStringSubmatch(text)
		if match[0] == "" {
			return nil, fmt.Errorf("line %d: a quote is never closed", line)
		}
		text, line = text[len(match[0]):], line+strings.Count(match[0], "\n")
		word := shellQuote.ReplaceAllStringFunc(match[1], unquoteShell)
		if strings.HasPrefix(word, "--env-file") {
			return nil, fmt.Errorf("line %d: --env-file holds more settings; put them all in one file", line)
		}
		if pair, joined := strings.CutPrefix(word, "--env="); joined || previous == "-e" || previous == "--env" {
			key, value, hasValue := strings.Cut(pair, "=")
			if !hasValue {
				return nil, fmt.Errorf("line %d: expected NAME=value", line)
			}
			entries = append(entries, Entry{Key: key, Value: value, Line: line})
		}
		previous = word
	}
	return entries, nil
}

func unquoteShell(quoted string) string {
	switch quoted[0] {
	case '\'':
		return quoted[1 : len(quoted)-1]
	case '"':
		return shellUnescape.Replace(quoted[1 : len(quoted)-1])
	}
	return quoted[1:]
}
