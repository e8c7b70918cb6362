package yamlout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	step         = "  "
	commentWidth = 100
	// A list of scalars stays on one line up to this width.
	flowWidth = 80
)

// Document returns a Map as YAML, with an empty line between its sections.
func Document(root Node) string {
	root = pruned(root)
	sections := make([]string, 0, len(root.Children)+1)
	if root.Comment != "" {
		sections = append(sections, comment(root.Comment, ""))
	}
	for _, section := range root.Children {
		sections = append(sections, field(section, ""))
	}
	return strings.Join(sections, "\n")
}

// pruned returns a copy without absent nodes.
func pruned(n Node) Node {
	children := n.Children
	n.Children = nil
	for _, child := range children {
		if child.Present() {
			n.Children = append(n.Children, pruned(child))
		}
	}
	return n
}

func field(n Node, indent string) string {
	return comment(n.Comment, indent) + indent + quote(n.Key) + ":" + value(n, indent)
}

func item(n Node, indent string) string {
	if n.kind != mapping || len(n.Children) == 0 {
		return comment(n.Comment, indent) + indent + "-" + value(n, indent)
	}
	first := n.Children[0].Comment
	n.Children[0].Comment = "" // it would stand where the dash goes
	return comment(n.Comment, indent) + comment(first, indent) + indent + "- " + strings.TrimLeft(value(n, indent), "\n ")
}

// value returns what follows the colon or the dash that stands at indent.
func value(n Node, indent string) string {
	if n.kind != mapping && n.kind != list {
		return " " + scalar(n, indent+step) + "\n"
	}
	if len(n.Children) == 0 {
		return " {}\n"
	}
	write := field
	if n.kind == list {
		if line, ok := flow(n.Children); ok {
			return " " + line + "\n"
		}
		write = item
	}
	var lines strings.Builder
	for _, child := range n.Children {
		lines.WriteString(write(child, indent+step))
	}
	return "\n" + lines.String()
}

func flow(items []Node) (line string, ok bool) {
	texts := make([]string, len(items))
	for i, n := range items {
		if n.kind != text || n.IsVariable() || n.Comment != "" {
			return "", false
		}
		texts[i] = quote(join(n.parts, verbatim))
	}
	line = "[" + strings.Join(texts, ", ") + "]"
	return line, len(line) <= flowWidth
}

func scalar(n Node, indent string) string {
	content := join(n.parts, verbatim)
	switch {
	case n.kind == plain:
		return content
	case !n.IsVariable() && !strings.Contains(content, "\n"):
		return quote(content)
	case n.kind == escaped || !fitsBlock(n.parts, content):
		return `"` + join(n.parts, escape) + `"`
	}
	// A block scalar is the only style in which a variable's value needs no escaping.
	header := "|-"
	if n.kind == secret {
		header = "|" + strconv.Itoa(len(step)) + "-"
	}
	for _, part := range n.parts {
		if part.StandIn != "" { // comments are substituted too
			header += " # needs ${" + part.Variable + "}"
		}
	}
	return header + "\n" + indent + strings.ReplaceAll(content, "\n", "\n"+indent)
}

func fitsBlock(parts []Part, content string) bool {
	var literals strings.Builder
	for _, part := range parts {
		literals.WriteString(part.Literal)
		if part.Variable != "" {
			literals.WriteString("$") // the variable's value may end in $, and the next literal start with {
		}
	}
	return content == strings.TrimSpace(content) && isInert(strings.ReplaceAll(literals.String(), "\n", " "))
}

func join(parts []Part, literal func(string) string) string {
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(literal(part.Literal))
		if part.Variable != "" {
			joined.WriteString("${" + strings.TrimSuffix(part.Variable+":"+part.StandIn, ":") + "}")
		}
	}
	return joined.String()
}

func verbatim(literal string) string { return literal }

var (
	word     = regexp.MustCompile(`^_*[A-Za-z/][\w./-]*$|^\d+(?:ms|s|m|h)$`)
	keywords = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
)

func quote(literal string) string {
	switch {
	case word.MatchString(literal) && !slices.Contains(keywords, strings.ToLower(literal)):
		return literal
	case isInert(literal) && !strings.Contains(literal, "'"):
		return "'" + literal + "'"
	}
	return `"` + escape(literal) + `"`
}

// isInert reports whether neither Benthos nor YAML would change text.
func isInert(literal string) bool {
	literal = strings.ReplaceAll(literal, "${! ", "") // Bloblang, which is no variable
	return !strings.Contains(literal, "${") && !strings.ContainsFunc(literal, func(r rune) bool { return !unicode.IsPrint(r) })
}

// escape is for double quotes, where YAML knows all of Go's escapes. It hides
// each dollar sign that could start a variable.
func escape(literal string) string {
	quoted := strconv.Quote(strings.ToValidUTF8(literal, "\uFFFD"))
	quoted = strings.ReplaceAll(quoted[1:len(quoted)-1], "${", `\x24{`)
	if rest, ok := strings.CutSuffix(quoted, "$"); ok {
		return rest + `\x24`
	}
	return quoted
}

// comment wraps each line of text.
func comment(text, indent string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, " "), "${", "$ {") // comments are substituted too
	var out strings.Builder
	for paragraph := range strings.Lines(text) {
		line := indent + "#"
		for _, word := range strings.FieldsFunc(paragraph, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			if len(line)+len(word) >= commentWidth && line != indent+"#" {
				out.WriteString(line + "\n")
				line = indent + "#"
			}
			line += " " + word
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
