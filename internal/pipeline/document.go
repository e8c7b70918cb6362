package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/textfile"
)

// Aliases can make a small file huge, or make a value contain itself.
const (
	mostNodes = 1_000_000
	mostDepth = 200
)

// document is a file's YAML with its variables, overrides and aliases applied.
type document struct {
	Source
	root       *yaml.Node
	references []reference
	aliases    map[*yaml.Node]string // the nodes that were written as *name
	// Rewritten is set if the text does not tell Benthos all that root holds.
	Rewritten bool
}

func (l *Loader) decode(source Source) (*document, error) {
	d := &document{Source: source, aliases: map[*yaml.Node]string{}}
	text := source.Text
	if !utf8.ValidString(text) { // the parser would take UTF-16, in which no variable is seen
		if _, err := textfile.Decode([]byte(text)); err == nil {
			return nil, textfile.Error{Line: 1, Column: 1}
		}
	}
	var err error
	if !source.Literal {
		if text, d.references, err = l.substitute(source); err != nil {
			return nil, err
		}
	}
	root, err := d.parseYAML(text)
	if err != nil {
		return nil, err
	}
	if err := d.findMisreadings(root); err != nil {
		return nil, err
	}
	d.Rewritten = insertSecrets(root, d.references) || len(source.Overrides) > 0
	for _, override := range source.Overrides {
		if err := applyOverride(root, override); err != nil {
			return nil, err
		}
	}
	budget := mostNodes
	if d.root = d.expand(root, 0, &budget); budget < 0 {
		return nil, fmt.Errorf("with its aliases written out, it has more than %d values or %d levels", mostNodes, mostDepth)
	}
	return d, nil
}

func (d *document) parseYAML(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, d.syntaxError(err)
		case next.Content[0].ShortTag() == "!!null":
		case first:
			root = next.Content[0]
		default:
			return nil, errorAt(next.Line, "a second YAML document starts here, and only the first would be read; remove the --- or give it a file of its own")
		}
	}
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)'`)

// syntaxError adds the likely cause to the parser's error, and keeps variables out of it.
func (d *document) syntaxError(err error) error {
	if _, notText := textfile.Decode([]byte(d.Text)); notText != nil {
		return notText // the parser gives no position for that
	}
	if anchor := unknownAnchor.FindStringSubmatch(err.Error()); anchor != nil && !strings.Contains(d.Text, "*"+anchor[1]) {
		return errors.New("a variable's value starts with *, which YAML takes for an alias; put quotes around the variable")
	}
	for i, line := range strings.Split(strings.TrimPrefix(d.Text, "\ufeff"), "\n") {
		if lookalike := findLookalike(strings.Trim(line, " \t\r")); lookalike != nil {
			return fmt.Errorf("%w; line %d: %w", err, i+1, lookalike)
		}
	}
	if len(d.references) > 0 {
		return fmt.Errorf("%w; if that line has a variable, YAML may be misreading its value", err)
	}
	return err
}

// findMisreadings refuses YAML that is valid, but would not be read as it looks.
func (d *document) findMisreadings(root *yaml.Node) error {
	for node := range nodes(root) {
		if node.Kind == yaml.ScalarNode && node.Style == 0 {
			if err := findLookalike(node.Value); err != nil {
				return errorAt(node.Line, "%v", err)
			}
		}
		firstLine := map[string]int{}
		for key := range entries(node) {
			if key = Lookup(key); key.Kind != yaml.ScalarNode {
				return errorAt(key.Line, `YAML reads {{…}} as an object inside an object; put quotes around a placeholder, as in "{{id}}"`)
			}
			if line, repeated := firstLine[key.Value]; repeated {
				return errorAt(key.Line, "%s is already set on line %d, and one of the two would be ignored; join them", d.quote(key.Value), line)
			}
			firstLine[key.Value] = key.Line
		}
	}
	return nil
}

// Word processors, chat programs and web pages put these in place of spaces and quotes.
const oddSpace = `([\x{a0}\x{2000}-\x{200b}\x{202f}\x{2060}\x{3000}\x{feff}])`

var (
	misplacedSpace = regexp.MustCompile(`(?:^-?|:)` + oddSpace + `|` + oddSpace + `(?:$|#)`)
	curlyQuoted    = regexp.MustCompile(`^[“”„‘’].*[“”‘’]$`)
)

// findLookalike judges text that is not in quotes.
func findLookalike(text string) error {
	if match := misplacedSpace.FindStringSubmatch(text); match != nil {
		return fmt.Errorf("a no-break space or invisible character (%U) would become part of a name or value; replace it with a plain space, or put the value in double quotes", []rune(cmp.Or(match[1], match[2]))[0])
	}
	if curlyQuoted.MatchString(text) {
		return errors.New("curly quotes would become part of the value; replace them with straight ones")
	}
	return nil
}

// fromVariable reports whether a name in the document is not the file's own text.
func (d *document) fromVariable(name string) bool {
	return len(d.references) > 0 && !strings.Contains(d.Text+"\n"+strings.Join(d.Overrides, "\n"), name)
}

// quote returns a name for use in an error, unless it may be part of a secret.
func (d *document) quote(name string) string {
	if d.fromVariable(name) {
		return "a name from a variable"
	}
	return name
}

// expand copies a node with its aliases written out. It leaves budget negative if that is too much.
func (d *document) expand(node *yaml.Node, depth int, budget *int) *yaml.Node {
	plain := *Lookup(node)
	if plain.Kind == 0 { // as from --set with only a comment for its value
		plain = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if node.Kind == yaml.AliasNode {
		d.aliases[&plain], plain.Line = node.Value, node.Line
	}
	if *budget--; depth > mostDepth {
		*budget = -1
	}
	children := plain.Content
	plain.Content = nil
	for i := 0; i < len(children) && *budget >= 0; i++ {
		plain.Content = append(plain.Content, d.expand(children[i], depth+1, budget))
	}
	return &plain
}

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", max(line, 1), fmt.Sprintf(format, args...))
}

func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}
