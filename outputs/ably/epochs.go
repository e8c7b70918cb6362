package ably

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// withEpochs checks a document and writes its dates, times and timestamps as
// the integers that subscribers expect.
func withEpochs(doc []byte, s *schema.Schema) (jsontext.Value, error) {
	if s == nil || !hasTemporal.Get(s) {
		return typed.Document(doc)
	}
	w := epochWriter{out: make([]byte, 0, len(doc))}
	err := jsondoc.Read(doc, func(r *jsondoc.Reader) error { return w.value(r, s) })
	return w.out, err
}

var hasTemporal = schema.NewCache(func(root *schema.Schema) bool {
	seen := map[*schema.Schema]bool{} // a record may contain itself
	var search func(*schema.Schema) bool
	search = func(s *schema.Schema) bool {
		if s == nil || seen[s] {
			return false
		}
		seen[s] = true
		return s.Kind.IsTemporal() || search(s.Items) || slices.ContainsFunc(s.Branches, search) ||
			slices.ContainsFunc(s.Fields, func(f schema.Field) bool { return search(f.Schema) })
	}
	return search(root)
})

type epochWriter struct{ out []byte }

func (w *epochWriter) value(r *jsondoc.Reader, s *schema.Schema) error {
	switch kind := r.PeekKind(); {
	case kind == '{' && s.Is(schema.Record, schema.Map):
		w.out = append(w.out, '{')
		err := r.Object(func(name jsontext.Value) error {
			w.separate()
			w.out = append(append(w.out, name...), ':')
			return w.value(r, typed.Child(s, string(jsondoc.Text(name))))
		})
		w.out = append(w.out, '}')
		return err
	case kind == '[' && s.Is(schema.Array):
		w.out = append(w.out, '[')
		err := r.Array(func() error {
			w.separate()
			return w.value(r, s.Items)
		})
		w.out = append(w.out, ']')
		return err
	}

	value, err := r.Raw()
	if err != nil {
		return err
	}
	if s.Is(schema.Union) {
		return jsondoc.Read(value, func(r *jsondoc.Reader) error { return w.value(r, typed.Branch(s, value)) })
	}
	if n, ok := epoch(value, s); ok {
		w.out = strconv.AppendInt(w.out, n, 10)
	} else {
		w.out = append(w.out, value...)
	}
	return nil
}

func (w *epochWriter) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

// epoch counts a temporal value from 1970 or from midnight, in the unit that
// Ably's connector sent.
func epoch(value jsontext.Value, s *schema.Schema) (n int64, ok bool) {
	if s == nil || !s.Kind.IsTemporal() || value.Kind() != '"' {
		return 0, false
	}
	unit, _ := typed.InConnect(s)
	if !unit.IsTemporal() {
		return 0, false
	}
	n, err := unit.ParseEpoch(string(jsondoc.Text(value)))
	return n, err == nil
}
