package fit

import "github.com/nekton/nekton/internal/schema"

// ConnectTimes returns s with every date, time and timestamp as the type that
// Kafka Connect itself has for it, which holds milliseconds.
func ConnectTimes(s *schema.Schema) *schema.Schema {
	return retimer{}.schema(s)
}

// retimer holds the new fields of each record, by identity, so that recursion ends.
type retimer map[*schema.Field][]schema.Field

func (r retimer) schema(s *schema.Schema) *schema.Schema {
	if s == nil {
		return nil
	}
	if s.Kind.IsTemporal() {
		kind := schema.TimestampMillis
		if s.Kind == schema.Date {
			kind = schema.Date
		} else if s.Kind.IsTimeOfDay() {
			kind = schema.TimeMillis
		}
		return &schema.Schema{Kind: kind, Optional: s.Optional, Default: s.Default, Doc: s.Doc, Parameters: s.Parameters}
	}
	changed := *s
	changed.Keys, changed.Items, changed.Fields, changed.Branches = r.schema(s.Keys), r.schema(s.Items), r.fields(s), nil
	for _, branch := range s.Branches {
		changed.Branches = append(changed.Branches, r.schema(branch))
	}
	return &changed
}

func (r retimer) fields(s *schema.Schema) []schema.Field {
	fields, done := r[s.Identity()]
	if !done {
		fields = make([]schema.Field, len(s.Fields))
		r[s.Identity()] = fields
		for i, f := range s.Fields {
			fields[i] = schema.Field{Name: f.Name, Schema: r.schema(f.Schema)}
		}
	}
	return fields
}
