package rulefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/jsondoc"
)

const (
	// aliasAllowance is how much aliases may add to a file, which they could make huge.
	aliasAllowance = 4 << 20
	quoteAdvice    = "put a query or a placeholder in single quotes, as in '*:*' and '{{id}}'"
)

func parseYAML(text []byte) (*File, error) {
	documents, err := decodeYAML(text)
	if err != nil {
		return nil, yamlError(text, err)
	}
	f := &File{Text: text, yaml: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1, Column: 1}}
	if len(documents) > 1 {
		return nil, f.errorAt(documents[1], "a second document starts here; remove the --- before it")
	}
	if len(documents) == 1 {
		f.yaml = documents[0]
	}
	c := converter{File: f, room: min(4*len(text)+aliasAllowance, jsondoc.MaxBytes)}
	return f, c.value(f.yaml, 0)
}

// decodeYAML leaves out empty documents.
func decodeYAML(text []byte) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case document.Content[0].ShortTag() != "!!null":
			documents = append(documents, document.Content[0])
		}
	}
}

var (
	yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	needsQuotes     = regexp.MustCompile(`query: +[^\s']|[:-] +\{\{`)
)

// yamlError finds the line at fault. The library names the one where the enclosing block
// starts, or none, so this looks for the shortest beginning of the text that fails alike.
func yamlError(text []byte, err error) error {
	const longestSearched = 1 << 20
	starts, prefix := lineStarts(text), yamlErrorPrefix.FindStringSubmatch(err.Error())
	line, message := 1, err.Error()
	if prefix != nil {
		line, _ = strconv.Atoi(prefix[1]) // 0 if there is none
		message = message[len(prefix[0]):]
	}
	if len(text) <= longestSearched {
		line = sort.Search(len(starts)-1, func(lines int) bool {
			_, other := decodeYAML(text[:starts[lines]])
			return other != nil && other.Error() == err.Error()
		})
	}
	line = min(max(line, 1), len(starts)-1)
	span := trimmed(text, Span{starts[line-1], starts[line]})
	if needsQuotes.Match(span.of(text)) {
		message += "; " + quoteAdvice
	}
	return &SyntaxError{"YAML", line, span, message}
}

func (f *File) errorAt(node *yaml.Node, message string) error {
	return &SyntaxError{"YAML", node.Line, restOfLine(f.Text, f.offsetOf(node)), message}
}

// A converter appends YAML to its File's JSON.
type converter struct {
	*File
	room int // for bytes of JSON, less one for each member that a merge has looked at
}

func (c *converter) checkLimits(node *yaml.Node, depth int) error {
	if depth >= jsondoc.MaxDepth || len(c.JSON) > c.room {
		return c.errorAt(node, fmt.Sprintf("with its aliases written out, it grows by more than %d MiB or has more than %d levels", aliasAllowance>>20, jsondoc.MaxDepth))
	}
	return nil
}

func (c *converter) value(node *yaml.Node, depth int) error {
	if err := c.checkLimits(node, depth); err != nil {
		return err
	}
	switch node = resolved(node); node.Kind {
	case yaml.SequenceNode:
		return c.list('[', ']', len(node.Content), func(i int) error { return c.value(node.Content[i], depth+1) })
	case yaml.MappingNode:
		members, err := c.members(node, depth)
		if err != nil {
			return err
		}
		return c.list('{', '}', len(members), func(i int) error {
			c.JSON = append(jsondoc.AppendString(c.JSON, members[i].key.Value), ':')
			return c.value(members[i].value, depth+1)
		})
	}
	return c.scalar(node)
}

func (c *converter) list(opening, closing byte, count int, item func(i int) error) error {
	c.JSON = append(c.JSON, opening)
	for i := range count {
		if i > 0 {
			c.JSON = append(c.JSON, ',')
		}
		if err := item(i); err != nil {
			return err
		}
	}
	c.JSON = append(c.JSON, closing)
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type member struct{ key, value *yaml.Node }

// members returns a mapping's own members, then those that its merge keys add.
func (c *converter) members(mapping *yaml.Node, depth int) (members []member, err error) {
	var sources []*yaml.Node
	taken := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key, value := resolved(pair[0]), pair[1]; {
		case key.Kind != yaml.ScalarNode:
			return nil, c.errorAt(mapping, "YAML reads {{…}} as an object inside an object; "+quoteAdvice)
		case key.ShortTag() != "!!merge":
			members, taken[key.Value] = append(members, member{key, value}), true
		case resolved(value).Kind == yaml.SequenceNode:
			sources = append(sources, resolved(value).Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if resolved(source).Kind != yaml.MappingNode {
			return nil, c.errorAt(source, "<< merges only objects")
		}
		c.room -= 1 + len(resolved(source).Content)
		if err := c.checkLimits(source, depth); err != nil {
			return nil, err
		}
		merged, err := c.members(resolved(source), depth+1)
		if err != nil {
			return nil, err
		}
		for _, m := range merged {
			if c.room--; !taken[m.key.Value] {
				members, taken[m.key.Value] = append(members, m), true
			}
		}
	}
	return members, nil
}

func (c *converter) scalar(node *yaml.Node) error {
	isNumber := jsontext.Value(node.Value).Kind() == '0' && jsondoc.Validate([]byte(node.Value)) == nil
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		c.JSON = append(c.JSON, "null"...)
	case tag == "!!bool" && (strings.EqualFold(node.Value, "true") || strings.EqualFold(node.Value, "false")):
		c.JSON = append(c.JSON, strings.ToLower(node.Value)...)
	case isNumber && (node.Style == 0 || tag == "!!int" || tag == "!!float"):
		c.JSON = append(c.JSON, node.Value...)
	case tag == "!!int", tag == "!!float": // YAML would make 668 of the postcode 01234
		return c.errorAt(node, "JSON has no number that is written like this; use plain digits, or put it in quotes to make it text")
	case tag == "!!str", tag == "!!timestamp", tag == "!!merge":
		c.JSON = jsondoc.AppendString(c.JSON, node.Value)
	default:
		return c.errorAt(node, "YAML reads a value that starts with ! as a tag; "+quoteAdvice)
	}
	return nil
}
