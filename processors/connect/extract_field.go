package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() { register("connect_extract_field", extractFieldSpec(), newExtractField) }

func extractFieldSpec() *service.ConfigSpec {
	return newSpec("ExtractField", "Replaces the key or the value with one of its fields.",
		"The result is JSON, so a string keeps its quotes and is marked as a string in the schema. A null field gives a null key or a tombstone, and so does an absent one in plain JSON. A field that the schema lacks fails the message. Tombstones and null keys pass unchanged.").
		Fields(
			plugin.PartField(),
			service.NewStringField("field").Description("The field to keep."),
			service.NewStringAnnotatedEnumField("field_syntax_version", map[string]string{
				"V1": "`field` is one top-level name, dots included.",
				"V2": "`field` is a path with dots between the names. A name that holds a dot goes in backticks.",
			}).Description("How to read `field`.").Default("V1"),
			defaultsField(),
		).
		Example("A plain key", "The key `{\"sku\":\"A-1\"}` becomes the string `A-1`.", example(`
    - connect_extract_field:
        part: key
        field: sku`))
}

func newExtractField(c plugin.Config) plugin.InPlace {
	src, path := readSource(c), []string{c.NonBlank("field")}
	if plugin.Enum(c, "field_syntax_version", "V1", "V2") == "V2" {
		var err error
		path, err = splitPath(path[0])
		c.Check("field", err)
	}
	return func(_ context.Context, rec *record.Record) error {
		d, err := src.unchecked(rec)
		if err != nil || d.isNull() {
			return err
		}
		for i, name := range path {
			if d, err = d.field(name); err != nil {
				return fmt.Errorf("looking for %q in the %s: %w", name, src.part, err)
			}
			if src.defaults || i < len(path)-1 {
				d = d.orDefault()
			}
			if d.isNull() {
				break
			}
		}
		d.store(src.part, rec)
		return nil
	}
}

func (d datum) field(name string) (datum, error) {
	o, err := d.object()
	if err != nil {
		return d, err
	}
	return o.get(name), requireField(o.schema, name)
}

// splitPath reads a V2 path. A backtick closes a name only before a dot or at
// the end, and there a backslash makes it part of the name instead.
func splitPath(path string) (names []string, err error) {
	for rest := path + "."; rest != ""; {
		var name string
		if rest[0] != '`' {
			name, rest, _ = strings.Cut(rest, ".")
			names = append(names, name)
			continue
		}
		for rest = rest[1:]; ; {
			piece, after, closed := strings.Cut(rest, "`.")
			if !closed {
				return nil, errors.New("a backtick is never closed")
			}
			piece, escaped := strings.CutSuffix(piece, `\`)
			if name, rest = name+piece, after; !escaped {
				break
			}
			name += "`."
		}
		names = append(names, name)
	}
	return names, nil
}
