package connect

import (
	"fmt"
	"slices"

	"github.com/nekton/nekton/internal/schema"
)

// isComplete reports whether s lists every field, as Connect's schemas do. A
// record with a partial schema is one that Connect would hold without any.
func isComplete(s *schema.Schema) bool { return s.Is(schema.Record) && !s.Partial }

// derivation gives the schema of a transform's output from that of its input.
type derivation func(*schema.Schema) (*schema.Schema, error)

// cached runs derive once for each schema.
func cached(derive derivation) derivation {
	type outcome struct {
		schema *schema.Schema
		err    error
	}
	cache := schema.NewCache(func(s *schema.Schema) outcome {
		derived, err := derive(s)
		return outcome{derived, err}
	})
	return func(s *schema.Schema) (*schema.Schema, error) {
		result := cache.Get(s)
		return result.schema, result.err
	}
}

// ifKnown is cached for a transform that makes no schema where there is none.
func ifKnown(derive derivation) derivation {
	derive = cached(derive)
	return func(s *schema.Schema) (*schema.Schema, error) {
		if s == nil {
			return nil, nil
		}
		return derive(s)
	}
}

// rebuilt returns the record with other fields. Like Connect's, it is no longer
// optional, and a name may repeat only if the schema is partial.
func rebuilt(s *schema.Schema, fields []schema.Field) (*schema.Schema, error) {
	changed := *s
	changed.Optional, changed.Default, changed.Fields = false, "", nil
	places := make(map[string]int, len(fields))
	for _, field := range fields {
		switch place, taken := places[field.Name]; {
		case !taken:
			places[field.Name] = len(changed.Fields)
			changed.Fields = append(changed.Fields, field)
		case s.Partial:
			changed.Fields[place] = field
		default:
			return nil, fmt.Errorf("two fields would be named %q", field.Name)
		}
	}
	return &changed, nil
}

func without(s *schema.Schema, names []string) (*schema.Schema, error) {
	return rebuilt(s, slices.DeleteFunc(slices.Clone(s.Fields), func(f schema.Field) bool {
		return slices.Contains(names, f.Name)
	}))
}

// retyped returns the record with a field of another type. Where Connect has no
// schema it has the value's Java class, which a partial schema stands in for.
func retyped(s *schema.Schema, name string, field *schema.Schema) *schema.Schema {
	if isComplete(s) && s.Field(name) == nil {
		return s
	}
	changed := s.WithField(name, field)
	changed.Default = ""
	return changed
}

// ofKind returns a plain type that allows null if the former one, or nil, did.
func ofKind(kind schema.Kind, former *schema.Schema) *schema.Schema {
	return &schema.Schema{Kind: kind, Optional: former == nil || former.Optional}
}

// fieldAt is s.Field, without a search if the payload is in the schema's order.
func fieldAt(s *schema.Schema, place int, name []byte) *schema.Schema {
	if s != nil && place < len(s.Fields) && s.Fields[place].Name == string(name) {
		return s.Fields[place].Schema
	}
	return s.Field(string(name))
}

// requireField fails if a complete schema lacks the field.
func requireField(s *schema.Schema, name string) error {
	if !isComplete(s) || s.Field(name) != nil {
		return nil
	}
	const mostListed = 20
	var names []string
	for _, field := range s.Fields[:min(len(s.Fields), mostListed)] {
		names = append(names, field.Name)
	}
	if len(s.Fields) > mostListed {
		names = append(names, "...")
	}
	return fmt.Errorf("the schema has no field %q (it has %q); names are case-sensitive", name, names)
}

func inField(name string, err error) error { return fmt.Errorf("field %q: %w", name, err) }
