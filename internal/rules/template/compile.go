// Package template builds JSON from JSON: it copies a template, filling its placeholders
// from a document.
package template

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// Syntax is how placeholders are written.
type Syntax struct {
	Start          string `json:"start"`
	End            string `json:"end"`
	FieldSeparator string `json:"field_separator"`
	MetaPrefix     string `json:"meta_prefix"`
	ThisIdentifier string `json:"this_identifier"`
	CommandPrefix  string `json:"command_prefix"`
}

// DefaultSyntax gives {{a.b}}, {{$this}} and {{#map a}}.
var DefaultSyntax = Syntax{Start: "{{", End: "}}", FieldSeparator: ".", MetaPrefix: "$", ThisIdentifier: "this", CommandPrefix: "#"}

// Options are the settings of one template.
type Options struct {
	// Defaults stand in for paths, spelled as in the template, that are missing or of the wrong type.
	Defaults map[string]jsontext.Value
	// SearchEnclosing looks for a field that an element lacks outside each enclosing map.
	SearchEnclosing bool
	// ReadsRecord gives $key, $topic and $headers their meaning.
	ReadsRecord bool
	// Topic is text with placeholders, for RenderTopic.
	Topic string

	// Interrupt, if set, is asked at each step of compiling and of rendering, and its error ends that.
	Interrupt func() error
	// MaxBytes, if set, lowers the limit on a result.
	MaxBytes int
}

// Compiler compiles templates of one syntax.
type Compiler struct {
	syntax               Syntax
	placeholder, command *regexp.Regexp
}

// NewCompiler checks a syntax. Only its two prefixes may be empty.
func NewCompiler(s Syntax) (*Compiler, error) {
	if s.Start == "" || s.End == "" || s.FieldSeparator == "" || s.ThisIdentifier == "" {
		return nil, errors.New("the start and end delimiters, the field separator and the this identifier must not be empty")
	}
	var endChars strings.Builder
	for _, r := range s.End {
		fmt.Fprintf(&endChars, `\x{%x}`, r)
	}
	start, rest := regexp.QuoteMeta(s.Start), "([^"+endChars.String()+"]+)"+regexp.QuoteMeta(s.End)
	placeholder, errPlaceholder := regexp.Compile(start + rest)
	command, errCommand := regexp.Compile("^" + start + regexp.QuoteMeta(s.CommandPrefix) + `([^\s` + endChars.String() + `]+)\s+` + rest + "$")
	if cmp.Or(errPlaceholder, errCommand) != nil {
		return nil, errors.New("the delimiters and prefixes must be UTF-8 text")
	}
	return &Compiler{s, placeholder, command}, nil
}

// Template is a compiled template. It is safe for concurrent use.
type Template struct {
	// Warnings are about placeholders that are unlikely to do what was meant.
	Warnings []*Error

	root    part
	topic   *text // nil for none
	options Options
	// checkAbove is the size from which each step of rendering checks the limits.
	checkAbove int
}

// Compile reads a template, which is any JSON value.
func (c *Compiler) Compile(source []byte, options Options) (*Template, error) {
	if err := jsondoc.Validate(source); err != nil {
		return nil, err
	}
	job := compilation{Compiler: c, options: options, unused: maps.Clone(options.Defaults)}
	root, err := job.compile(NewDocument(source))
	if err != nil {
		return nil, err
	}
	options.MaxBytes = cmp.Or(options.MaxBytes, jsondoc.MaxBytes)
	t := &Template{Warnings: job.warnings, root: root, options: options, checkAbove: options.MaxBytes}
	if options.Interrupt != nil {
		t.checkAbove = -1
	}
	if options.Topic != "" {
		if t.topic, err = job.topic(options.Topic); err != nil {
			return nil, err
		}
	}
	if len(job.unused) > 0 {
		return nil, fmt.Errorf("there is a default for %q, but no placeholder with exactly that path", slices.Min(slices.Collect(maps.Keys(job.unused))))
	}
	return t, nil
}

type compilation struct {
	*Compiler
	options  Options
	unused   map[string]jsontext.Value // defaults
	warnings []*Error
}

func (c *compilation) compile(v *Document) (part, error) {
	if c.options.Interrupt != nil {
		if err := c.options.Interrupt(); err != nil {
			return nil, err
		}
	}
	switch v.kind() {
	case '"':
		t := c.text(string(jsondoc.Text(v.raw)))
		if path := t.onlyPath(); path != nil {
			return copied{path}, nil
		}
		if len(t.paths) > 0 {
			return t, nil
		}
	case '[':
		elements, err := c.compileEach(v.children())
		return array(elements), err
	case '{':
		return c.object(v)
	}
	return constant(v.raw), nil
}

func (c *compilation) compileEach(values []Document) ([]part, error) {
	parts := make([]part, len(values))
	for i := range values {
		var err error
		if parts[i], err = c.compile(&values[i]); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (c *compilation) object(v *Document) (part, error) {
	members := v.distinctMembers()
	values, err := c.compileEach(members)
	if err != nil {
		return nil, err
	}
	o := &object{values: values}
	for _, m := range members {
		name := string(m.name)
		switch command, prefix := c.command.FindStringSubmatch(name), c.syntax.CommandPrefix; {
		case command == nil:
		case command[1] == "map" || command[1] == "flatmap":
			if len(members) > 1 {
				return nil, errorAt(name, "%s must be the only key of its object, which it turns into an array", name)
			}
			return c.loop(name, command[2], values[0], command[1] == "flatmap"), nil
		case prefix != "": // without one, this is just a name with a space in it
			return nil, errorAt(name, "%s is not a command; use %smap or %sflatmap", name, prefix, prefix)
		}
		key := c.text(name)
		if path := key.onlyPath(); path != nil {
			path.wants = scalarValue
		}
		o.keys = append(o.keys, key)
		o.mayCollide = o.mayCollide || len(key.paths) > 0 && len(members) > 1
	}
	return o, nil
}

func (c *compilation) loop(key, over string, body part, flatten bool) *loop {
	l := &loop{over: c.path(over, key), body: body, flatten: flatten}
	l.over.wants = arrayValue
	if whole, ok := body.(copied); ok && l.flatten {
		whole.path.wants = arrayValue
	}
	return l
}

func (c *compilation) text(source string) *text {
	t, done := &text{}, 0
	for _, match := range c.placeholder.FindAllStringSubmatchIndex(source, -1) {
		t.literals = append(t.literals, escape(source[done:match[0]]))
		t.paths = append(t.paths, c.path(source[match[2]:match[3]], source[match[0]:match[1]]))
		done = match[1]
	}
	t.literals = append(t.literals, escape(source[done:]))
	return t
}

func escape(literal string) []byte { return appendEscaped(nil, []byte(literal)) }

// path compiles the inside of a placeholder. Written is all of it.
func (c *compilation) path(source, written string) *path {
	delete(c.unused, source)
	p := &path{source: source, written: written, fallback: c.options.Defaults[source]}
	meta, separator := c.syntax.MetaPrefix, c.syntax.FieldSeparator
	this := meta + c.syntax.ThisIdentifier
	rest := source
	for strings.HasPrefix(rest, this+separator) {
		rest, p.anchored = rest[len(this+separator):], true
	}
	if rest == this {
		return p
	}
	p.steps = strings.Split(rest, separator)
	if p.anchored {
		return p
	}
	if name, isMeta := strings.CutPrefix(p.steps[0], meta); isMeta && recordParts[name] != noPart {
		c.readRecord(p, recordParts[name])
	}
	for _, step := range p.steps {
		move, isMeta := moves[strings.TrimPrefix(step, meta)]
		if !isMeta || !strings.HasPrefix(step, meta) {
			break
		}
		if p.moves = append(p.moves, move); move != toParent {
			break
		}
	}
	return p
}
