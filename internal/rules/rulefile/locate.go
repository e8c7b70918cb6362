package rulefile

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/jsondoc"
)

const whiteSpace = " \t\r\n"

// Span is a stretch of a File's Text, in bytes.
type Span struct{ Start, End int }

func (s Span) of(text []byte) []byte { return text[s.Start:s.End] }

// Place is a part of a File, told by its meaning and not by its spelling.
type Place struct {
	// Path is the keys and indexes that lead to a value. With nothing else, the place is
	// the first line of that value, from its key on.
	Path []string
	// Within is a stretch of the string at Path, as it is without its escapes.
	Within *Span
	// Quote is text to look for in the value at Path.
	Quote string
}

// Locate finds a place, or else the nearest value around it.
func (f *File) Locate(place Place) Span {
	v := f.find(place.Path)
	if v.isString && place.Within != nil {
		text := f.Text[v.start:]
		start, end := spelling(text, v.text, place.Within.Start).Start, spelling(text, v.text, max(place.Within.Start, place.Within.End-1)).End
		return trimmed(f.Text, Span{v.start + start, v.start + end})
	}
	if i := bytes.Index(f.Text[v.start:], []byte(place.Quote)); place.Quote != "" && i >= 0 {
		return Span{v.start + i, v.start + i + len(place.Quote)}
	}
	return restOfLine(f.Text, v.key)
}

// Rewrite returns what to put where, to give the string at a path another text. It cannot
// do so for YAML's blocks, anchors and aliases.
func (f *File) Rewrite(path []string, text string) (at Span, spelled string, ok bool) {
	v := f.find(path)
	if !v.isString || v.isShared || strings.IndexByte("&*!|>", f.Text[v.start]) >= 0 {
		return Span{}, "", false
	}
	at = Span{v.start, v.start + spelling(f.Text[v.start:], v.text, len(v.text)).End}
	if quote := f.Text[v.start]; quote == '"' || quote == '\'' {
		at.End += bytes.IndexByte(f.Text[at.End:], quote) + 1
	}
	switch {
	case f.yaml == nil:
		return at, string(jsondoc.AppendString(nil, text)), true
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return at, strconv.Quote(text), true
	}
	return at, "'" + strings.ReplaceAll(text, "'", "''") + "'", true
}

// found is a value in the text.
type found struct {
	key, start int // offsets; the same for a value without a key
	isString   bool
	text       string
	isShared   bool // it was reached through an alias
}

// find follows a path as far as it leads.
func (f *File) find(path []string) found {
	if f.yaml != nil {
		return f.findInYAML(path)
	}
	v := found{start: trimmed(f.Text, Span{0, len(f.Text)}).Start}
	v.key = v.start
	value := []byte(f.JSON)
	for _, step := range path {
		key, start, child := childOf(value, step)
		if child == nil {
			return v
		}
		v.key, v.start, value = v.start+key, v.start+start, child
	}
	v.isString, v.text = value[0] == '"', string(jsondoc.Text(value))
	return v
}

// childOf returns an element, or the last member with a name, and its offsets in its parent.
func childOf(parent []byte, step string) (key, start int, child []byte) {
	index, end := 0, 0
	_ = jsondoc.Read(parent, func(r *jsondoc.Reader) error { // it fails only for a scalar
		visit := func(name []byte) error {
			value, err := r.Raw()
			if string(name) == step {
				key = len(parent) - len(bytes.TrimLeft(parent[max(end, 1):], whiteSpace+","))
				start, child = int(r.InputOffset())-len(value), value
			}
			index, end = index+1, int(r.InputOffset())
			return err
		}
		switch r.PeekKind() {
		case '{':
			return r.Fields(visit)
		case '[':
			return r.Array(func() error { return visit(strconv.AppendInt(nil, int64(index), 10)) })
		}
		return errors.ErrUnsupported
	})
	return key, start, child
}

func (f *File) findInYAML(path []string) (v found) {
	key, node := f.yaml, f.yaml
	for ; len(path) > 0; path = path[1:] {
		nextKey, next := childNode(node, path[0])
		if next == nil {
			break
		}
		key, node, v.isShared = nextKey, resolved(next), v.isShared || next.Kind == yaml.AliasNode
	}
	v.key, v.start = f.offsetOf(key), f.offsetOf(node)
	v.isString, v.text = len(path) == 0 && node.ShortTag() == "!!str" && v.start < len(f.Text), node.Value
	return v
}

func childNode(parent *yaml.Node, step string) (key, value *yaml.Node) {
	if i, err := strconv.Atoi(step); parent.Kind == yaml.SequenceNode && err == nil && 0 <= i && i < len(parent.Content) {
		return parent.Content[i], parent.Content[i]
	}
	if parent.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(parent.Content, 2) {
			if pair[0].Value == step {
				key, value = pair[0], pair[1]
			}
		}
	}
	return key, value
}

// offsetOf converts a node's line and column, which counts characters.
func (f *File) offsetOf(node *yaml.Node) int {
	if f.lines == nil {
		f.lines = lineStarts(f.Text)
	}
	offset := f.lines[min(node.Line, len(f.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(f.Text[offset:])
		offset += size
	}
	return offset
}

// lineBreak is what YAML takes for one.
var lineBreak = regexp.MustCompile("\r\n|[\n\r\u0085\u2028\u2029]")

// lineStarts ends with the length of the text.
func lineStarts(text []byte) []int {
	starts := []int{0}
	for _, at := range lineBreak.FindAllIndex(text, -1) {
		starts = append(starts, at[1])
	}
	return append(starts, len(text))
}

func restOfLine(text []byte, start int) Span {
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	return trimmed(text, Span{start, start + len(line)})
}

// trimmed takes the white space off a span, but leaves a character to mark.
func trimmed(text []byte, s Span) Span {
	start := s.End - len(bytes.TrimLeft(s.of(text), whiteSpace))
	end := s.Start + len(bytes.TrimRight(s.of(text), whiteSpace))
	if start >= end {
		return CharacterAt(text, s.Start)
	}
	return Span{start, end}
}

// CharacterAt returns the character at an offset or, where that is white space or the
// end, the last one before it that can be seen.
func CharacterAt(text []byte, offset int) Span {
	if r, size := utf8.DecodeRune(text[offset:]); size > 0 && !strings.ContainsRune(whiteSpace, r) {
		return Span{offset, offset + size}
	}
	end := len(bytes.TrimRight(text[:offset], whiteSpace))
	_, size := utf8.DecodeLastRune(text[:end])
	return Span{end - size, end}
}
