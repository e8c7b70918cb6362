package configfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"
)

const (
	maxDepth = 32
	// maxNodes also bounds what YAML's aliases unfold to.
	maxNodes = 200_000
)

var errTooComplex = fmt.Errorf("the file passes the limit of %d levels or %d values", maxDepth, maxNodes)

type shape int

const (
	null shape = iota
	scalar
	list
	object
)

// node is a JSON or YAML value. A scalar keeps its text, whatever its type.
type node struct {
	shape     shape
	key, text string
	line      int
	keyLine   int
	children  []node
}

// at follows a path of member names. Of repeated names the last wins, and a missing one
// gives null.
func (n node) at(path ...string) node {
	for _, key := range path {
		var found node
		for _, child := range n.children {
			if child.key == key {
				found = child
			}
		}
		n = found
	}
	return n
}

// checkRepeats refuses a repeated name that would hide a whole group of settings. A
// setting that is repeated is for the report.
func checkRepeats(n node) error {
	seen := map[string]node{}
	for _, child := range n.children {
		earlier, repeated := seen[child.key]
		if repeated && n.shape == object && (earlier.shape == object || earlier.shape == list && slices.Contains([]string{"env", "environment", "containers", "items"}, child.key)) {
			return fmt.Errorf("line %d: this repeats the key on line %d, whose settings would be lost; merge the two", child.keyLine, earlier.keyLine)
		}
		seen[child.key] = child
		if err := checkRepeats(child); err != nil {
			return err
		}
	}
	return nil
}

type jsonParser struct {
	*jsontext.Decoder
	text                 string
	line, counted, nodes int
}

func parseJSON(text string) ([]node, error) {
	p := jsonParser{Decoder: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)), text: text, line: 1}
	var documents []node
	for {
		document, err := p.value()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			before := text[:min(int(fault.ByteOffset), len(text))]
			return nil, fmt.Errorf("line %d, column %d: this is not valid JSON; look for a missing or extra comma, quote or bracket, a comment, or a single backslash",
				1+strings.Count(before, "\n"), len(before)-strings.LastIndexByte(before, '\n'))
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

func (p *jsonParser) value() (node, error) {
	if p.nodes++; p.nodes > maxNodes || p.StackDepth() > maxDepth {
		return node{}, errTooComplex
	}
	token, err := p.ReadToken()
	if err != nil {
		return node{}, err
	}
	p.line += strings.Count(p.text[p.counted:p.InputOffset()], "\n")
	p.counted = int(p.InputOffset())
	n := node{line: p.line}
	switch token.Kind() {
	case 'n':
		return n, nil
	case '{':
		n.shape = object
	case '[':
		n.shape = list
	default:
		n.shape, n.text = scalar, token.String()
		return n, nil
	}
	for p.PeekKind() != '}' && p.PeekKind() != ']' {
		var name node
		if n.shape == object {
			if name, err = p.value(); err != nil {
				return n, err
			}
		}
		child, err := p.value()
		if err != nil {
			return n, err
		}
		child.key, child.keyLine = name.text, name.line
		n.children = append(n.children, child)
	}
	_, err = p.ReadToken()
	return n, err
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (line \d+: )`)

func parseYAML(text string) ([]node, error) {
	if at := noBreakSpace.FindStringIndex(text); at != nil {
		return nil, fmt.Errorf("line %d: YAML does not take a no-break space for a space; type it again", 1+strings.Count(text[:at[1]], "\n"))
	}
	var documents []node
	budget := maxNodes
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			where := ""
			if match := yamlErrorLine.FindStringSubmatch(err.Error()); match != nil {
				where = "near " + match[1]
			}
			return nil, errors.New(where + "this is not valid YAML; check the indentation and quotes, and render a template first")
		}
		for _, root := range document.Content {
			n, err := fromYAML(root, 0, &budget)
			if err != nil {
				return nil, err
			}
			documents = append(documents, n)
		}
	}
}

func fromYAML(source *yaml.Node, depth int, budget *int) (node, error) {
	const bytesPerNode = 32 // an alias repeats long text too
	if *budget -= 1 + len(source.Value)/bytesPerNode; *budget < 0 || depth > maxDepth {
		return node{}, errTooComplex
	}
	n := node{line: source.Line}
	switch source.Kind {
	case yaml.AliasNode:
		return fromYAML(source.Alias, depth+1, budget)
	case yaml.SequenceNode:
		n.shape = list
	case yaml.MappingNode:
		n.shape = object
	default:
		if source.Tag != "!!null" {
			n.shape, n.text = scalar, source.Value
		}
	}
	var merged []node // of several with one key, the last wins
	for i, content := range source.Content {
		if n.shape == object && i%2 == 0 {
			continue
		}
		child, err := fromYAML(content, depth+1, budget)
		if err != nil {
			return n, err
		}
		if n.shape == object {
			child.key, child.keyLine = source.Content[i-1].Value, source.Content[i-1].Line
		}
		switch {
		case child.key != "<<":
			n.children = append(n.children, child)
		case child.shape == list:
			for _, each := range slices.Backward(child.children) {
				merged = append(merged, each.children...)
			}
		default:
			merged = append(merged, child.children...)
		}
	}
	n.children = append(notOverridden(merged, n.children), n.children...)
	return n, nil
}

// notOverridden returns the merged members that neither a later one nor one of the
// mapping's own replaces.
func notOverridden(merged, own []node) (kept []node) {
	if len(merged) == 0 {
		return nil
	}
	taken := map[string]bool{}
	for _, member := range own {
		taken[member.key] = true
	}
	for _, member := range slices.Backward(merged) {
		if !taken[member.key] {
			taken[member.key], kept = true, append(kept, member)
		}
	}
	slices.Reverse(kept)
	return kept
}
