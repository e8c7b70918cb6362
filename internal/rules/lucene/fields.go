package lucene

import (
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// Field is what queries can find under one name in a document.
type Field struct {
	// Name is spelled as a query must spell it.
	Name string
	// Holdings is empty for null, an empty container, text without words, and a value
	// that the declared type cannot hold.
	Holdings []Holding
}

// Fields lists the first fields of a JSON object, in its order, and says whether it has more.
func Fields(options Options, json []byte, most int) (fields []Field, more bool, err error) {
	w := fieldWalker{Builder: NewBuilder(options), most: most}
	err = jsondoc.Read(json, func(r *jsondoc.Reader) error {
		if r.PeekKind() != '{' {
			return r.SkipValue()
		}
		return r.Object(func(key jsontext.Value) error { return w.value(r, string(jsondoc.Text(key))) })
	})
	if err != nil {
		return nil, false, err
	}
	d := newDocument(w.Builder)
	if _, err := d.read(json); err != nil {
		return nil, false, err
	}
	for _, f := range w.fields {
		fields = append(fields, Field{escapeName(f.name), holdings(f, d.content(f))})
	}
	return fields, w.more, nil
}

// A fieldWalker declares a field for each name in a document, as if a query searched it.
type fieldWalker struct {
	*Builder
	most int
	more bool
}

func (w *fieldWalker) value(r *jsondoc.Reader, name string) (err error) {
	isLeaf := true
	switch kind := r.PeekKind(); {
	case len(name) > maxNameBytes: // no query can name it
		return r.SkipValue()
	case kind == '{':
		err = r.Object(func(key jsontext.Value) error {
			isLeaf = false
			return w.value(r, name+w.options.FieldSeparator+string(jsondoc.Text(key)))
		})
	case kind == '[':
		err = r.Array(func() error {
			isLeaf = false
			return w.value(r, name)
		})
	default:
		err = r.SkipValue()
	}
	switch p := w.paths[name]; {
	case !isLeaf, p != nil && p.field != nil:
	case len(w.fields) == w.most:
		w.more = true
	default:
		w.field(name)
	}
	return err
}

// needsEscape leaves a sign alone inside a name, where it is a plain character.
var needsEscape = regexp.MustCompile(`^[-+]|[\\*?!():^[\]"{}~/` + spaces + `]`)

func escapeName(name string) string {
	if operators[name] != tokEnd {
		return `\` + name
	}
	return needsEscape.ReplaceAllString(name, `\$0`)
}
