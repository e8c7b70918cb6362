package rulefile

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/jsondoc"
)

// ToYAML writes JSON as YAML that Parse and Benthos both read back unchanged. In
// particular, no text in it is taken for a ${VARIABLE}.
func ToYAML(json []byte) ([]byte, error) {
	root := new(yaml.Node)
	if err := jsondoc.Read(json, func(r *jsondoc.Reader) error { return readNode(r, root, 0) }); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	return bytes.ReplaceAll(out.Bytes(), []byte("${"), []byte(`\x24{`)), nil
}

// deepestBlock is where YAML turns to brackets, so that indentation cannot multiply its size.
const deepestBlock = 12

func readNode(r *jsondoc.Reader, node *yaml.Node, depth int) error {
	if depth >= deepestBlock {
		node.Style = yaml.FlowStyle
	}
	readChild := func() error {
		child := new(yaml.Node)
		node.Content = append(node.Content, child)
		return readNode(r, child, depth+1)
	}
	switch r.PeekKind() {
	case '[':
		node.Kind = yaml.SequenceNode
		return r.Array(readChild)
	case '{':
		node.Kind = yaml.MappingNode
		return r.Object(func(name jsontext.Value) error {
			node.Content = append(node.Content, textNode(string(jsondoc.Text(name))))
			return readChild()
		})
	}
	value, err := r.Raw()
	if *node = (yaml.Node{Kind: yaml.ScalarNode, Value: string(value)}); value.Kind() == '"' {
		*node = *textNode(string(jsondoc.Text(value)))
	}
	return err
}

var (
	plainText = regexp.MustCompile(`^[a-zA-Z/][\w./-]*(?: [\w./-]+)*$`)
	oneLine   = regexp.MustCompile(`^[ -~\pL\pN]*$`)
	// The library writes a block wrongly if it starts with white space.
	block = regexp.MustCompile(`^[!-~][ -~\pL\pN\n]*$`)
)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
	switch {
	case strings.Contains(text, "${"): // only double quotes have escapes
	case plainText.MatchString(text):
		node.Style = 0
	case oneLine.MatchString(text):
		node.Style = yaml.SingleQuotedStyle
	case block.MatchString(text):
		node.Style = yaml.LiteralStyle
	}
	return node
}
