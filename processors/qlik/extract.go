package qlik

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

func init() {
	plugin.RegisterProcessor("qlik_extract_new_record_state", extractSpec(), plugin.LintWith(newExtractor), func(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
		x := newExtractor(c)
		x.reportTo(res)
		return x, nil
	})
}

var headerList = strings.Join(qlik.HeaderNames[:], ", ")

// addition is an event header and the name under which it is added.
type addition struct {
	header qlik.Header
	name   string
}

type extractor struct {
	mode       deleteMode
	addFields  []addition
	addHeaders []addition
	added      []string // the columns that every row gains
	layouts    *schema.Cache[layouts]

	split      bool
	keys       []string
	keysMeta   record.Meta
	uncaptured uncapturedMode

	keyChanges, uncapturedRows                          *service.MetricCounter
	keptOldRow, keptKey, keptNull, noBefore, lostColumn firstWarning
}

func newExtractor(c plugin.Config) *extractor {
	x := &extractor{
		mode:       plugin.Enum(c, "delete_mode", deleteApply, deleteSkip, deleteSoft),
		addFields:  readAdditions(c, "add_fields"),
		addHeaders: readAdditions(c, "add_headers"),
		split:      plugin.Enum(c, "key_changes", keyChangesUpdate, keyChangesSplit) == keyChangesSplit,
		keys:       c.Names("primary_keys"),
		uncaptured: plugin.Enum(c, "uncaptured", uncapturedKeep, uncapturedOmit, uncapturedFail),
	}
	x.keysMeta = record.PrimaryKeysMeta(x.keys)
	if x.mode == deleteSoft {
		x.added = append(x.added, deletedColumn)
	}
	for _, a := range x.addFields {
		x.added = append(x.added, a.name)
	}
	x.layouts = schema.NewCache(x.deriveLayouts)
	return x
}

func (x *extractor) reportTo(res *service.Resources) {
	x.keyChanges = res.Metrics().NewCounter("nekton_qlik_key_changes")
	x.uncapturedRows = res.Metrics().NewCounter("nekton_qlik_uncaptured_rows")
	for _, w := range []*firstWarning{&x.keptOldRow, &x.keptKey, &x.keptNull, &x.noBefore, &x.lostColumn} {
		w.log = res.Logger()
	}
}

func readAdditions(c plugin.Config, field string) []addition {
	var additions []addition
	for _, name := range c.Names(field) {
		h := qlik.Header(slices.Index(qlik.HeaderNames[:], name))
		if h < 0 {
			c.Failf(field, "%q is not a Qlik header; names are case-sensitive: %s", name, headerList)
		} else if a := (addition{h, addedPrefix + name}); !slices.Contains(additions, a) {
			additions = append(additions, a)
		}
	}
	return additions
}

func (x *extractor) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if rec.IsTombstone() {
		return out, nil
	}
	eventSchema, err := record.Value.Schema(rec)
	if err != nil {
		return nil, err
	}
	var e qlik.Event
	if err := e.Read(rec.JSON()); err != nil {
		return nil, err
	}
	deleted := e.Is("DELETE")
	if e.Metadata != nil || deleted && x.mode == deleteSkip {
		return out, nil
	}

	var types layout
	if eventSchema != nil {
		types = x.layouts.Get(eventSchema).of(&e)
	}
	if len(x.keys) > 0 {
		rec.SetMeta(x.keysMeta)
	}
	if !deleted {
		return x.upsert(rec, &e, types, out)
	}
	if x.mode == deleteSoft && x.uncaptured == uncapturedOmit {
		if err := omitFromDelete(&e, types); err != nil {
			return nil, err
		}
	}
	return x.emit(rec, &e, types, true, out)
}

func (x *extractor) upsert(rec *record.Record, e *qlik.Event, types layout, out []*record.Record) ([]*record.Record, error) {
	mayMove := (x.split || len(rec.Meta) > 0) && e.Is("UPDATE") // without metadata, no key is known
	uncaptured, err := findUncaptured(e, e.Data, types, x.uncaptured == uncapturedKeep && !mayMove)
	if err != nil && x.uncaptured != uncapturedKeep { // under keep, the mask decides nothing
		return nil, err
	}
	var change *keyChange
	if mayMove {
		if change, err = x.findKeyChange(rec, e, types, uncaptured); err != nil {
			return nil, err
		}
	}
	if len(uncaptured) > 0 {
		if err := x.applyUncaptured(rec, e, types, uncaptured, change != nil && x.split); err != nil {
			return nil, err
		}
	}
	if change != nil {
		if x.keyChanges.Incr(1); x.split {
			return x.splitUpdate(rec, *e, types, change, out)
		}
		x.keptOldRow.warn(rec, "An update changed key column %v, so a sink now holds the row under both keys. Set key_changes: split.", x.column(rec, e.Data, types, change.columns[0]))
	}
	return x.emit(rec, e, types, false, out)
}

// emit makes rec the event's row or tombstone, and appends it.
func (x *extractor) emit(rec *record.Record, e *qlik.Event, types layout, deleted bool, out []*record.Record) ([]*record.Record, error) {
	if deleted && x.mode == deleteApply {
		x.setDeletedKey(rec, e)
		rec.SetTombstone()
	} else if err := x.setRow(rec, e, types, deleted); err != nil {
		return nil, err
	}

	var headers []record.Header
	for _, a := range x.addHeaders {
		if text := headerText(e, a.header, types); text != nil {
			headers = append(headers, record.Header{Key: a.name, Value: text})
		}
	}
	rec.AddHeaders(headers...)
	return append(out, rec), nil
}

func (x *extractor) setRow(rec *record.Record, e *qlik.Event, types layout, deleted bool) error {
	row, rowSchema, source := e.Data, types.data, `"data"`
	if deleted {
		source = `"beforeData" or "data"`
		if e.Before.Kind() == '{' {
			row, rowSchema = e.Before, types.before
		}
	}
	if row.Kind() != '{' {
		return fmt.Errorf("the event has no row: expected an object in %s, found %s", source, jsondoc.Describe(row.Kind()))
	}
	if len(x.added) > 0 {
		row = x.appendColumns(x.withoutAdded(row), e, types, deleted)
	}
	rec.Value, rec.ValueSchema = row, rowSchema
	return nil
}

// withoutAdded removes the row's own columns that added ones will replace.
func (x *extractor) withoutAdded(row []byte) []byte {
	if !bytes.Contains(row, []byte(`"`+addedPrefix)) && !bytes.Contains(row, []byte(`\u005`)) {
		return row // no name can start with the prefix, even an escaped one
	}
	members, _ := jsondoc.Members(nil, row) // the event was read, so it is an object
	members = slices.DeleteFunc(members, func(m jsondoc.Member) bool {
		return slices.Contains(x.added, string(jsondoc.Text(m.Name)))
	})
	return jsondoc.AppendObject(nil, members)
}

func (x *extractor) appendColumns(row []byte, e *qlik.Event, types layout, deleted bool) []byte {
	const typicalColumnBytes = 48
	out := make([]byte, 0, len(row)+typicalColumnBytes*len(x.added))
	out = append(out, bytes.TrimRight(row[:len(row)-1], " \t\r\n")...)
	name := func(column string) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(jsondoc.AppendString(out, column), ':')
	}

	if x.mode == deleteSoft {
		name(deletedColumn)
		if deleted {
			out = append(out, `"true"`...)
		} else {
			out = append(out, `"false"`...)
		}
	}
	for _, a := range x.addFields {
		name(a.name)
		if text := headerText(e, a.header, types); text != nil {
			out = jsondoc.AppendString(out, text)
		} else {
			out = append(out, "null"...)
		}
	}
	return append(out, '}')
}

// headerText returns an event header as a string, or nil if it is null or absent.
func headerText(e *qlik.Event, h qlik.Header, types layout) []byte {
	value := e.Headers[h]
	if value == nil || value.Kind() == 'n' {
		return nil
	}
	text := jsondoc.Text(value)
	if value.Kind() == '"' && types.headers.Field(qlik.HeaderNames[h]).Is(schema.Bytes, schema.Fixed) {
		if raw, err := base64.StdEncoding.AppendDecode(nil, text); err == nil {
			return fmt.Appendf([]byte{}, "%X", raw)
		}
	}
	return text
}
