package pipeline

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
)

const (
	// unsetMark stands for a variable without a value, so that the file still parses.
	unsetMark = "NEKTON_UNSET_"
	// secretMark stands for a file's secret until the YAML is parsed, so that none
	// of its characters is taken for syntax.
	secretMark = "NEKTON_SECRET_"
)

var (
	// ${NAME}, ${NAME:default} and either with |function.
	variable = regexp.MustCompile(`\$\{([\w.]+)(:(?:\$\{[^}]+\}|[^}])*|\|[[:alnum:]]+)?\}`)
	escaped  = regexp.MustCompile(`\$\{(\{[\w.]+(?::(?:\$\{[^}]+\}|[^}])*)?\})\}`)
	unset    = regexp.MustCompile(unsetMark + `([\w.]+)`)
)

// reference is one ${NAME} in a file's text.
type reference struct {
	name, fallback, function string
	line                     int
	hasFallback, fellBack    bool
	missing                  bool
	secret                   string // if it was read from the secrets folder
	mark                     string // what stands for that secret in the text
}

// substitute fills in variables by Benthos's rules, which it does not export. Line
// numbers stay as they are.
func (l *Loader) substitute(source Source) (string, []reference, error) {
	var text strings.Builder
	var references []reference
	line, end := 1, 0
	for _, at := range variable.FindAllStringSubmatchIndex(source.Text, -1) {
		line += strings.Count(source.Text[end:at[0]], "\n")
		r := reference{name: source.Text[at[2]:at[3]], line: line}
		rest := source.Text[at[3] : at[1]-1]
		if i := strings.LastIndexByte(rest, '|'); i >= 0 {
			rest, r.function = rest[:i], rest[i+1:]
		}
		r.fallback, r.hasFallback = strings.CutPrefix(rest, ":")
		value, err := l.resolve(&r, source, len(references))
		if err != nil {
			return "", nil, errorAt(line, "${%s}: %v", r.name, err)
		}
		text.WriteString(source.Text[end:at[0]] + strings.ReplaceAll(value, "\n", `\n`))
		references = append(references, r)
		line, end = line+strings.Count(source.Text[at[0]:at[1]], "\n"), at[1]
	}
	return escaped.ReplaceAllString(text.String()+source.Text[end:], "$$$1"), references, nil
}

// resolve returns the text to put in a reference's place.
func (l *Loader) resolve(r *reference, source Source, index int) (value string, err error) {
	value, isSet := source.variables[r.name]
	if !isSet {
		value, isSet = os.LookupEnv(r.name)
	}
	fromFile := false
	if !isSet {
		if value, fromFile, err = l.ReadSecret(r.name); err != nil {
			return "", err
		}
	}
	switch {
	case value == "" && r.hasFallback:
		value, r.fellBack, fromFile = r.fallback, true, false
	case !isSet && !fromFile:
		if r.missing = true; !source.UnsetIsEmpty {
			return unsetMark + r.name, nil
		}
	}
	switch r.function {
	case "":
	case "base64decode":
		decoded, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			return "", err // it gives only a position
		}
		value = string(decoded)
	default:
		return "", fmt.Errorf("the only function that can follow %q is base64decode", "|")
	}
	if fromFile || !r.fellBack && IsSecretName(r.name) {
		l.secrets.addAnywhere(value)
	}
	if fromFile {
		r.secret, r.mark = value, fmt.Sprintf("%s%d_", secretMark, index)
		return r.mark, nil
	}
	return value, nil
}

func unsetVariable(text string) string {
	if match := unset.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
