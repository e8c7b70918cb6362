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

type jsonParser struct {
	*jsontext.Decoder
	text                 string
	line, counted, nodes int
}

func parseJSON(text string) ([]node, error) {
	p := jsonParser{Decoder: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), text: text, line: 1}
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
		child.key = name.text
		n.children = append(n.children, child)
	}
	_, err = p.ReadToken()
	return n, err
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (line \d+: )`)

func parseYAML(text string) ([]node, error) {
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
	var merged []node // go first, so that the mapping's own keys win
	for i, content := range source.Content {
		if n.shape == object && i%2 == 0 {
			continue
		}
		child, err := fromYAML(content, depth+1, budget)
		if err != nil {
			return n, err
		}
		if n.shape == object {
			child.key = source.Content[i-1].Value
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
	n.children = append(merged, n.children...)
	return n, nil
}
