package shape

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	// A subscript in brackets, whose name may be quoted, or else a plain name.
	jsonPathStep = regexp.MustCompile(`^\.?(?:\[\s*(?:'([^']*)'|"([^"]*)"|([^][]*?))\s*\]|([^.[]+))`)
	// An index, a slice, a filter, or a quote that a comma has cut off.
	selector = regexp.MustCompile(`^(?:[-\d:\s]+$|[?('"])`)

	errSelector = errors.New(`picks some of an array's elements, and only all of them can be masked; write [*] or .value, or ['a[0]'] for a name with brackets`)
	errWildcard = errors.New("has a wildcard, and only named fields can be masked; list them, and write [*] or .value for an array's elements")
	errBracket  = errors.New(`has a bracket that is not closed; name one field in each path, and write ['a[b'] for a name with a bracket`)
)

// spellings returns the dotted paths that a configured one stands for. One in JSONPath's
// form also stands for itself, since a name may hold "$" or brackets.
func spellings(path string) ([]string, error) {
	rest := path
	if strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$[") {
		rest = path[1:]
	}
	var segments []string
	for rest != "" {
		step := jsonPathStep.FindStringSubmatch(rest)
		if step == nil {
			return nil, errBracket
		}
		switch quoted, bare, plain := step[1]+step[2], step[3], step[4]; {
		case quoted != "":
			segments = append(segments, quoted)
		case plain == "*":
			return nil, errWildcard
		case plain != "":
			segments = append(segments, plain)
		case bare == "" || bare == "*":
			segments = append(segments, elementSegment)
		case selector.MatchString(bare):
			return nil, errSelector
		default:
			segments = append(segments, bare)
		}
		rest = rest[len(step[0]):]
	}
	return slices.Compact([]string{strings.Join(segments, "."), path}), nil
}
