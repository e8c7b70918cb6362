package pipeline

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/textfile"
)

// ImportEnvFiles sets the variables of the files that --env-file names. Benthos's
// own reader cuts a value at a space and drops the rest of the file. No error or
// warning quotes a value.
func ImportEnvFiles(patterns []string) (warnings []string, err error) {
	var paths []string
	for _, pattern := range patterns {
		matches := glob([]string{pattern})
		if len(matches) == 0 {
			warnings = append(warnings, fmt.Sprintf("warning: --env-file %s matches no file", pattern))
		}
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		text, err := readText(path)
		if err != nil {
			return nil, fmt.Errorf("--env-file %w", err)
		}
		variables, err := parseEnvFile(text)
		if err != nil {
			return nil, fmt.Errorf("--env-file %w", inFile(path, err))
		}
		setAt := map[string]int{}
		for _, v := range variables {
			if doubt := v.doubt(setAt[v.name]); doubt != "" {
				warnings = append(warnings, fmt.Sprintf("%s(%d,1) warning: %s", path, v.line, doubt))
			}
			setAt[v.name] = v.line
			if err := os.Setenv(v.name, v.value); err != nil {
				return nil, fmt.Errorf("--env-file %s: line %d: %w", path, v.line, err)
			}
		}
	}
	return warnings, nil
}

func readText(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err = textfile.Decode(text)
	return string(text), inFile(path, err)
}

type envVariable struct {
	name, value  string
	line         int
	singleQuoted bool
}

// doubt says how a line may not do what its author means. earlier is 0 for a name's first line.
func (v *envVariable) doubt(earlier int) string {
	switch {
	case v.singleQuoted:
		return fmt.Sprintf("the single quotes are part of the value of %s; use double quotes, or none", v.name)
	case earlier > 0:
		return fmt.Sprintf("%s is also set on line %d, and only this value counts", v.name, earlier)
	case strings.Contains(v.value, "${") && !strings.Contains(v.value, "${!"):
		return fmt.Sprintf("the value of %s is taken as it is written, with no variable filled in", v.name)
	}
	return ""
}

var (
	lineBreaks      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	blankLine       = regexp.MustCompile(`^[ \t]*(?:#.*)?(?:\n|$)`)
	assignment      = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=`)
	quotedValue     = regexp.MustCompile(`^[ \t]*(?:"""(?s:(.*?))"""|("(?:[^"\\\n]|\\.)*"))`)
	trailingComment = regexp.MustCompile(`[ \t]#.*`)
)

func parseEnvFile(text string) (variables []envVariable, err error) {
	text = lineBreaks.Replace(text)
	for line := 1; text != ""; {
		rest := text[len(blankLine.FindString(text)):]
		if len(rest) == len(text) {
			v := envVariable{line: line}
			if rest, err = v.read(text); err != nil {
				return nil, errorAt(line, "%v", err)
			}
			variables = append(variables, v)
		}
		line, text = line+strings.Count(text[:len(text)-len(rest)], "\n"), rest
	}
	return variables, nil
}

// read takes one assignment from the start of text.
func (v *envVariable) read(text string) (rest string, err error) {
	start := assignment.FindStringSubmatch(text)
	if start == nil {
		return "", errors.New("expected NAME=value")
	}
	v.name, text = start[1], text[len(start[0]):]
	if err := findLookalike(v.name); err != nil {
		return "", err
	}
	quoted := quotedValue.FindStringSubmatch(text)
	if quoted == nil {
		line, rest, _ := strings.Cut(text, "\n")
		return rest, v.readUnquoted(line)
	}
	if v.value = quoted[1]; quoted[2] != "" {
		if v.value, err = strconv.Unquote(quoted[2]); err != nil {
			return "", errors.New(`a backslash in double quotes must start an escape such as \n; double it, or use three quotes on each side`)
		}
	}
	rest = text[len(quoted[0]):]
	if !blankLine.MatchString(rest) {
		return "", errors.New("only a comment may follow the closing quote")
	}
	return rest, nil
}

func (v *envVariable) readUnquoted(line string) error {
	v.value = strings.Trim(trailingComment.ReplaceAllString(line, ""), " \t")
	v.singleQuoted = strings.HasPrefix(v.value, "'")
	switch {
	case strings.HasPrefix(v.value, `"`):
		return errors.New("the closing quote is missing")
	case v.singleQuoted && (strings.ContainsAny(v.value, " #") || !strings.HasSuffix(v.value, "'")):
		return errors.New("single quotes do not enclose a value here; use double quotes")
	case strings.Contains(v.value, "#"):
		return errors.New("a # here could be part of the value or start a comment; put the value in double quotes, or a space before the comment")
	}
	return findLookalike(v.value)
}
