package connect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() { register("connect_replace_field", replaceFieldSpec(), newReplaceField) }

func replaceFieldSpec() *service.ConfigSpec {
	return newSpec("ReplaceField", "Removes and renames top-level fields.",
		"Fields are chosen by their old names and keep their order. If a new name is taken, the renamed field wins in plain JSON, and the message fails if it has a schema. Tombstones and null keys pass unchanged.").
		Fields(
			plugin.PartField(),
			service.NewStringListField("exclude").Description("Fields to remove, even if `include` lists them.").Default([]string{}),
			service.NewStringListField("include").Description("If any are listed, the only fields to keep.").Default([]string{}),
			service.NewStringListField("renames").Description("Pairs written as `old:new`.").Default([]string{}),
			defaultsField(),
		).
		Example("Drop and rename", "", example(`
    - connect_replace_field:
        exclude: [contact_phone]
        renames: ["id:shipment_id"]`))
}

type fieldReplacer struct {
	exclude, include map[string]bool
	renames          map[string]string
}

func newReplaceField(c plugin.Config) plugin.InPlace {
	r := fieldReplacer{setOf(c.Names("exclude")), setOf(c.Names("include")), map[string]string{}}
	for _, pair := range c.Names("renames") {
		from, to, _ := strings.Cut(pair, ":")
		if to == "" || strings.Contains(to, ":") {
			c.Failf("renames", "%q is not of the form old:new", pair)
		}
		r.renames[from] = to
	}
	derive := ifKnown(r.derive)
	return rewriteObject(readSource(c), func(_ *record.Record, o *object) (err error) {
		o.members = r.replace(o.members)
		o.schema, err = derive(o.schema)
		return err
	})
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (r fieldReplacer) keeps(name []byte) bool {
	return !r.exclude[string(name)] && (len(r.include) == 0 || r.include[string(name)])
}

func (r fieldReplacer) replace(members []jsondoc.Member) []jsondoc.Member {
	members = slices.DeleteFunc(members, func(m jsondoc.Member) bool { return !r.keeps(jsondoc.Text(m.Name)) })
	owners := map[string]int{} // the member that gets each new name
	for i, m := range members {
		if to, renamed := r.renames[string(jsondoc.Text(m.Name))]; renamed {
			members[i].Name, owners[to] = jsondoc.AppendString(nil, to), i
		}
	}
	kept := members[:0]
	for i, m := range members {
		if owner, taken := owners[string(jsondoc.Text(m.Name))]; !taken || owner == i {
			kept = append(kept, m)
		}
	}
	return kept
}

func (r fieldReplacer) derive(s *schema.Schema) (*schema.Schema, error) {
	var fields []schema.Field
	for _, field := range s.Fields {
		if r.keeps([]byte(field.Name)) {
			fields = append(fields, schema.Field{Name: cmp.Or(r.renames[field.Name], field.Name), Schema: field.Schema})
		}
	}
	return rebuilt(s, fields)
}
