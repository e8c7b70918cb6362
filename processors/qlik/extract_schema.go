package qlik

import (
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/schema"
)

// layout is what an event's schema says about its parts. Any may be nil.
type layout struct {
	data, before *schema.Schema // with the added columns
	headers      *schema.Schema
	columns      *schema.Schema // data as the source has it, which is what a mask counts
}

// layouts covers both shapes, since the payload decides which one applies.
type layouts struct{ bare, enveloped layout }

func (l layouts) of(e *qlik.Event) layout {
	if e.Enveloped {
		return l.enveloped
	}
	return l.bare
}

func (x *extractor) deriveLayouts(s *schema.Schema) layouts {
	return layouts{bare: x.deriveLayout(s), enveloped: x.deriveLayout(s.Field("message"))}
}

func (x *extractor) deriveLayout(s *schema.Schema) layout {
	return layout{
		data:    x.deriveRow(s.Field("data")),
		before:  x.deriveRow(s.Field("beforeData")),
		headers: s.Field("headers"),
		columns: s.Field("data"),
	}
}

var optionalString = &schema.Schema{Kind: schema.String, Optional: true}

func (x *extractor) deriveRow(s *schema.Schema) *schema.Schema {
	if !s.Is(schema.Record) {
		return nil
	}
	row := *s
	row.Optional, row.Default = false, ""
	derived := &row
	for _, column := range x.added {
		derived = derived.WithField(column, optionalString)
	}
	return derived
}
