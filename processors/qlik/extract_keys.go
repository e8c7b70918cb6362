package qlik

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
)

// typicalColumns is how many members of a row fit on the stack.
const typicalColumns = 32

func isNull(value jsontext.Value) bool { return value == nil || value.Kind() == 'n' }

// membersOf returns nothing for what is not an object.
func membersOf(room []jsondoc.Member, value []byte) []jsondoc.Member {
	if jsontext.Value(value).Kind() != '{' {
		return nil
	}
	members, err := jsondoc.Members(room[:0], value)
	if err != nil {
		return nil
	}
	return members
}

func (x *extractor) keyColumns(rec *record.Record) (names []string, known bool) {
	if len(x.keys) > 0 {
		return x.keys, true
	}
	return rec.PrimaryKeys()
}

// setDeletedKey says which row a tombstone deletes, if its whole key is known.
func (x *extractor) setDeletedKey(rec *record.Record, e *qlik.Event) {
	names, _ := x.keyColumns(rec)
	if len(names) == 0 {
		return
	}
	before, data := membersOf(nil, e.Before), membersOf(nil, e.Data)
	key := make([]jsondoc.Member, len(names))
	for i, name := range names {
		value := jsondoc.Find(before, name)
		if other := jsondoc.Find(data, name); isNull(value) && other != nil {
			value = other
		}
		if value == nil {
			return
		}
		key[i] = jsondoc.Member{Name: jsondoc.AppendString(nil, name), Value: value}
	}
	rec.SetMeta(record.Meta{Name: record.MetaDeletedKey, Value: string(jsondoc.AppendObject(nil, key))})
}

// keyChange is an update that moves a row.
type keyChange struct {
	columns  []string // those of the key that differ
	was, now []jsondoc.Member
}

// findKeyChange returns nil unless an update is seen to change its row's key.
func (x *extractor) findKeyChange(rec *record.Record, e *qlik.Event, types layout, uncaptured []string) (*keyChange, error) {
	names, known := x.keyColumns(rec)
	if !known && x.split {
		for _, m := range membersOf(nil, record.Key.JSON(rec)) {
			names, known = append(names, string(jsondoc.Text(m.Name))), true
		}
		if !known {
			return nil, errors.New("key_changes is split, and the key columns are unknown; put qlik_decode first, or set primary_keys")
		}
	}
	if len(names) == 0 || e.Data.Kind() != '{' {
		return nil, nil
	}
	if e.Before.Kind() != '{' {
		if x.split {
			x.noBefore.warn(rec, "An update has no beforeData, so a change of key column %v cannot be seen. Have Replicate include the before-image.", x.column(rec, e.Data, types, names[0]))
		}
		return nil, nil
	}
	var rooms [2][typicalColumns]jsondoc.Member
	was, now := membersOf(rooms[0][:], e.Before), membersOf(rooms[1][:], e.Data)
	var changed, unknown []string
	for _, name := range names {
		switch old, current := jsondoc.Find(was, name), jsondoc.Find(now, name); {
		case slices.Contains(uncaptured, name):
		case current == nil && x.split:
			return nil, fault.Errorf("primary key %v is not a column of the row; names are case-sensitive", x.column(rec, record.Key.JSON(rec), types, name).name())
		case current == nil:
		case isNull(old) && !isNull(current):
			unknown = append(unknown, name)
		case !isNull(old) && !sameValue(old, current):
			changed = append(changed, name)
		}
	}
	// An old null is a column that the source did not log, unless it logged the rest of
	// the key and says that this one changed, as when SAP's zero date is filled in.
	for _, name := range unknown {
		if len(unknown) < len(names) && isMarkedChanged(e, types, now, name) {
			changed = append(changed, name)
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	change := &keyChange{columns: changed, was: slices.Clone(was), now: slices.Clone(now)}
	for _, name := range names {
		if !slices.Contains(changed, name) && isNull(jsondoc.Find(was, name)) {
			change.was = withMember(change.was, name, jsondoc.Find(now, name))
		}
	}
	return change, nil
}

func isMarkedChanged(e *qlik.Event, types layout, row []jsondoc.Member, name string) bool {
	mask, _ := qlik.ReadMask(nil, e.Headers[qlik.ChangeMask], types.headers.Field("changeMask")) // a broken one marks nothing
	return mask.Has([]byte(name), indexOf(row, name), types.columns)
}

// sameValue takes 1.50 for 1.5, and ignores how text is escaped.
func sameValue(a, b jsontext.Value) bool {
	plain := func(v jsontext.Value) []byte {
		if v.Kind() == '0' && bytes.IndexByte(v, '.') >= 0 && !bytes.ContainsAny(v, "eE") {
			return bytes.TrimSuffix(bytes.TrimRight(v, "0"), []byte("."))
		}
		return jsondoc.Text(v)
	}
	return isNull(a) == isNull(b) && bytes.Equal(plain(a), plain(b))
}

func indexOf(members []jsondoc.Member, name string) int {
	return slices.IndexFunc(members, func(m jsondoc.Member) bool { return string(jsondoc.Text(m.Name)) == name })
}

func withMember(members []jsondoc.Member, name string, value jsontext.Value) []jsondoc.Member {
	if value == nil {
		return members
	}
	if i := indexOf(members, name); i >= 0 {
		members[i].Value = value
		return members
	}
	return append(members, jsondoc.Member{Name: jsondoc.AppendString(nil, name), Value: value})
}

// splitUpdate appends a delete of the old key, and then an insert of the new.
func (x *extractor) splitUpdate(rec *record.Record, e qlik.Event, types layout, change *keyChange, out []*record.Record) (_ []*record.Record, err error) {
	old, deletion := rec.Copy(), e
	if rec.Key != nil {
		if was := change.kafkaKey(rec, change.was); was != nil {
			old.Key, rec.Key = was, change.kafkaKey(rec, change.now)
		} else {
			x.keptKey.warn(rec, "Key column %v changed, and the Kafka key is not a JSON object that holds it, so the delete and the insert both keep that key. That matters only to a sink that goes by the Kafka key.", x.column(rec, e.Data, types, change.columns[0]))
		}
	}
	deletion.Headers[qlik.Operation], deletion.Data, deletion.Before = jsontext.Value(`"DELETE"`), nil, jsondoc.AppendObject(nil, change.was)
	if types.before == nil {
		types.before = types.data
	}
	if x.mode != deleteSkip {
		if out, err = x.emit(old, &deletion, types, true, out); err != nil {
			return nil, err
		}
	}
	e.Headers[qlik.Operation] = jsontext.Value(`"INSERT"`)
	return x.emit(rec, &e, types, false, out)
}

// kafkaKey returns the record's key with a row's values, or nil if it is not an
// object that holds the changed columns.
func (c *keyChange) kafkaKey(rec *record.Record, row []jsondoc.Member) []byte {
	key, differs := membersOf(nil, record.Key.JSON(rec)), false
	for _, name := range c.columns {
		own, value := jsondoc.Find(key, name), jsondoc.Find(row, name)
		switch {
		case own == nil:
			return nil
		case value == nil:
			value = jsontext.Value("null")
		case own.Kind() == '"' && value.Kind() == '0': // Replicate quotes a NUMERIC, which qlik_decode unquotes only in the row
			value = jsondoc.AppendString(nil, value)
		}
		if !sameValue(own, value) {
			key, differs = withMember(key, name, value), true
		}
	}
	if !differs {
		return rec.Key
	}
	return jsondoc.AppendObject(nil, key)
}
