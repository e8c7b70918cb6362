package record

// The metadata keys that say which row of a source table a change is to.
const (
	// MetaTable is the table's name at the source, as SCHEMA.TABLE.
	MetaTable = OwnPrefix + "table"
	// MetaPrimaryKeys lists the names of its key columns.
	MetaPrimaryKeys = OwnPrefix + "primary_keys"
	// MetaDeletedKey is on a tombstone that an unwrap made of a delete. It is the
	// text of a JSON object with the key columns of the deleted row.
	MetaDeletedKey = OwnPrefix + "deleted_key"
)

// MetaText returns a piece of metadata that is text, or "".
func (r *Record) MetaText(name string) string {
	text, _ := r.metaValue(name).(string)
	return text
}

// PrimaryKeys returns MetaPrimaryKeys. An empty list is known: the table has no key.
func (r *Record) PrimaryKeys() (names []string, known bool) {
	list, known := r.metaValue(MetaPrimaryKeys).([]any)
	for _, item := range list {
		name, ok := item.(string)
		if !ok {
			return nil, false
		}
		names = append(names, name)
	}
	return names, known
}

// PrimaryKeysMeta returns the metadata that lists a table's key columns, in the
// form that Bloblang can read. Records may share it.
func PrimaryKeysMeta(names []string) Meta {
	list := make([]any, len(names))
	for i, name := range names {
		list[i] = name
	}
	return Meta{MetaPrimaryKeys, list}
}

func (r *Record) metaValue(name string) any {
	for _, m := range r.Meta {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}
