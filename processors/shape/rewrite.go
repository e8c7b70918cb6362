package shape

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// rewriter makes a Processor of a function from a value and its schema, which
// may be nil, to new ones. Tombstones pass.
func rewriter(rewrite func([]byte, *schema.Schema) ([]byte, *schema.Schema, error)) plugin.InPlace {
	return func(_ context.Context, rec *record.Record) error {
		if rec.IsTombstone() {
			return nil
		}
		declared, err := record.Value.Schema(rec)
		if err != nil {
			return err
		}
		payload, derived, err := rewrite(rec.JSON(), declared)
		if err != nil {
			return err
		}
		rec.Value, rec.ValueSchema = payload, derived
		return nil
	}
}

// compact returns valid JSON without its white space.
func compact(value []byte) []byte {
	if !bytes.ContainsAny(value, " \t\r\n") {
		return value
	}
	out, _ := jsontext.AppendFormat(nil, value, jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	return out
}

// separate appends a comma, unless out ends with an opening bracket.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

var optionalString = &schema.Schema{Kind: schema.String, Optional: true}
