package shape

import (
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// maskPlan is what obfuscate derives from one schema. It holds what a payload
// does not show.
type maskPlan struct {
	schema *schema.Schema
	// notText holds the targets that only look like text.
	notText map[*pathNode]schema.Kind
	// maps holds the targets that look like records.
	maps     map[*pathNode]bool
	expected []expectation
}

func (o *obfuscator) plan(s *schema.Schema) maskPlan {
	plan := maskPlan{notText: map[*pathNode]schema.Kind{}, maps: map[*pathNode]bool{}, expected: o.expectations(s)}
	plan.schema = o.maskSchema(s, o.start, plan)
	return plan
}

func (o *obfuscator) maskSchema(s *schema.Schema, at places, plan maskPlan) *schema.Schema {
	if s == nil || len(at) == 0 {
		return s
	}
	masked := *s
	masked.Default = "" // an output may write it in place of null
	if s.Is(schema.Array, schema.Map) && !at.isDotted() && !at.isTarget() {
		plan.notText = map[*pathNode]schema.Kind{} // only a column's name leads here, and it may be another field's
	}
	switch {
	case s.Is(schema.Union):
		// The payload does not say which branch a string is, so all are masked.
		plan.notText, masked.Branches = map[*pathNode]schema.Kind{}, nil
		for _, branch := range s.Branches {
			masked.Branches = append(masked.Branches, o.maskSchema(branch, at, plan))
		}
	case s.Is(schema.Array, schema.Map) && o.matchColumns && at.isTarget():
		for _, node := range at {
			plan.maps[node] = plan.maps[node] || s.Is(schema.Map)
		}
		return o.maskedText(s)
	case s.Is(schema.Array):
		masked.Items = o.maskSchema(s.Items, at.elements(), plan)
	case s.Is(schema.Map):
		masked.Items = o.maskSchema(s.Items, at.alone().anyMember(s.Items.Is(schema.Array)), plan)
	case s.Is(schema.Record):
		masked.Fields = o.maskFields(s, at, plan)
	case !s.Is(schema.Any) && !at.alone().isTarget():
		return s
	case s.Is(schema.String):
		masked.Default = o.maskedText(s).Default
	case s.Is(schema.Enum, schema.UUID):
		return o.maskedText(s)
	case s.Kind.IsTemporal() || s.Is(schema.Bytes, schema.Fixed):
		for _, node := range at.alone() {
			plan.notText[node] = s.Kind
		}
	}
	return &masked
}

func (o *obfuscator) maskFields(s *schema.Schema, at places, plan maskPlan) []schema.Field {
	if !s.Field(elementSegment).Is(schema.Record, schema.Array, schema.Map, schema.Union) {
		at = at.alone()
	}
	fields := slices.Clone(s.Fields)
	for i, field := range fields {
		next := o.member(at, []byte(field.Name), field.Schema.Is(schema.Array))
		if field.Name == ownText && field.Schema.Is(schema.String) {
			next = slices.Concat(at, next)
		}
		fields[i].Schema = o.maskSchema(field.Schema, next, plan)
	}
	return fields
}

// maskedText is the type of a masked value.
func (o *obfuscator) maskedText(former *schema.Schema) *schema.Schema {
	text := &schema.Schema{Kind: schema.String, Optional: former.Optional, Doc: former.Doc}
	if fallback := strings.TrimSpace(former.Default); fallback != "" && fallback != "null" {
		text.Default = string(o.mask.appendQuoted(nil, jsondoc.Text(compact([]byte(fallback)))))
	}
	return text
}
