package pipeline

import (
	"encoding/base64"
	"os"
	"regexp"
	"strings"
)

// unsetMark stands for a variable without a value, so that the file still parses.
const unsetMark = "NEKTON_UNSET_"

var (
	// ${NAME}, ${NAME:default} and either with |function.
	variable = regexp.MustCompile(`\$\{([\w.]+)(:(?:\$\{[^}]+\}|[^}])*|\|[[:alnum:]]+)?\}`)
	escaped  = regexp.MustCompile(`\$\{(\{[\w.]+(?::(?:\$\{[^}]+\}|[^}])*)?\})\}`)
	unset    = regexp.MustCompile(unsetMark + `([\w.]+)`)
)

// substitute fills in environment variables by Benthos's rules, which it does
// not export. Line numbers stay as they are.
func substitute(text string) string {
	text = variable.ReplaceAllStringFunc(text, func(reference string) string {
		match := variable.FindStringSubmatch(reference)
		rest, decode := strings.CutSuffix(match[2], "|base64decode")
		fallback, hasFallback := strings.CutPrefix(rest, ":")
		value, isSet := os.LookupEnv(match[1])
		switch {
		case value == "" && hasFallback:
			value = fallback
		case !isSet:
			return unsetMark + match[1]
		}
		if decode {
			decoded, _ := base64.StdEncoding.DecodeString(value) // Benthos reports a failure
			value = string(decoded)
		}
		return strings.ReplaceAll(value, "\n", `\n`)
	})
	return escaped.ReplaceAllString(text, "$$$1")
}

func unsetVariable(text string) string {
	if match := unset.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
