package shape

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterPure("explode", explodeSpec(), func(plugin.Config) exploder { return exploder{} })
}

func explodeSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Turns a list of records into one message for each.").
		Description("The list is the whole value, or the only field of an object, whatever its name. Each message keeps the source record's key, headers and offset, and takes the schema of the list's elements. An empty or null list gives no message, and is acknowledged.\n\n"+
			"Tombstones pass. A message fails as a whole if it has another shape, or if any element is not an object.").
		Field(noFields()).
		Example("A wrapped list", "`{\"items\":[{\"i\":1},{\"i\":2}]}` becomes `{\"i\":1}` and `{\"i\":2}`.", `
pipeline:
  processors:
    - explode: {}
`)
}

type exploder struct{}

func (exploder) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if rec.IsTombstone() {
		return append(out, rec), nil
	}
	declared, err := record.Value.Schema(rec)
	if err != nil {
		return nil, err
	}
	list := recordList{schema: declared}
	if err := jsondoc.Read(rec.JSON(), list.read); err != nil {
		return nil, err
	}

	for _, element := range list.elements {
		row := rec.Copy()
		row.Value, row.ValueSchema = element, list.elementSchema()
		out = append(out, row)
	}
	return out, nil
}

type recordList struct {
	schema   *schema.Schema
	elements [][]byte
}

var errNotWrapped = errors.New("expected a list of records, or an object with such a list as its only field")

func (l *recordList) read(r *jsondoc.Reader) error {
	if r.PeekKind() != '{' {
		return l.readElements(r)
	}
	fields := 0
	err := r.Object(func(name jsontext.Value) error {
		if fields++; fields > 1 {
			return errNotWrapped
		}
		if l.schema.Is(schema.Map) {
			l.schema = l.schema.Items
		} else {
			l.schema = l.schema.Field(string(jsondoc.Text(name)))
		}
		switch r.PeekKind() {
		case '[':
			return l.readElements(r)
		case 'n':
			return r.SkipValue()
		default:
			return cmp.Or(r.SkipValue(), errNotWrapped)
		}
	})
	if err == nil && fields == 0 {
		return errNotWrapped
	}
	return err
}

func (l *recordList) readElements(r *jsondoc.Reader) error {
	return r.Array(func() error {
		element, err := r.Raw()
		if err == nil && element.Kind() != '{' {
			err = fmt.Errorf("element %d of the list is %s, not an object", len(l.elements)+1, jsondoc.Describe(element.Kind()))
		}
		l.elements = append(l.elements, element)
		return err
	})
}

func (l *recordList) elementSchema() *schema.Schema {
	if !l.schema.Is(schema.Array) {
		return nil
	}
	return l.schema.Items
}
