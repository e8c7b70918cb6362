package connect

import (
	"cmp"
	"strings"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// reference names a fact about an event, and the field or header that gets it.
type reference struct {
	parent string // empty for the event itself
	name   string
	as     string
}

func readReferences(c plugin.Config, field string) (references []reference) {
	prefix := c.String(field + "_prefix")
	for _, item := range c.Names(field) {
		path, rename, renamed := strings.Cut(item, ":")
		ref := reference{parent: usualParent(path), name: path, as: path}
		if parent, name, nested := strings.Cut(path, "."); nested {
			ref = reference{parent: parent, name: name, as: parent + "_" + name}
		}
		if ref.name == "" || strings.Contains(ref.name, ".") || renamed && rename == "" || strings.Contains(rename, ":") {
			c.Failf(field, "%q is not of the form name, struct.name or name:new_name", item)
		}
		ref.as = prefix + cmp.Or(rename, ref.as)
		references = append(references, ref)
	}
	return references
}

func usualParent(name string) string {
	switch name {
	case "op", "ts_ms", "ts_us", "ts_ns":
		return ""
	case "id", "total_order", "data_collection_order":
		return "transaction"
	}
	return "source"
}

// schemaIn finds the fact's type. What its parent lacks may be in the event
// itself, where another transform put it.
func (ref reference) schemaIn(envelope *schema.Schema) *schema.Schema {
	return cmp.Or(envelope.Field(ref.parent).Field(ref.name), envelope.Field(ref.name))
}

// event is a Debezium envelope, with the structs in it that were read so far.
type event struct {
	*object
	parents map[string]*object
}

// lookUp returns a fact. One that a schema lacks does not exist; without a
// schema it is null, so that every row has the same columns.
func (e *event) lookUp(ref reference) (fact datum, exists bool, err error) {
	holder := e.object
	if parent := e.get(ref.parent); ref.parent != "" && !parent.isNull() {
		if holder = e.parents[ref.parent]; holder == nil {
			if holder, err = parent.object(); err != nil {
				return fact, false, inField(ref.parent, err)
			}
			e.parents[ref.parent] = holder
		}
		if !holder.has(ref.name) && holder.schema.Field(ref.name) == nil {
			holder = e.object
		}
	} else if ref.parent != "" {
		holder = new(object)
	}
	return holder.get(ref.name), !isComplete(e.schema) || ref.schemaIn(e.schema) != nil, nil
}

func (e *event) headers(references []reference) (headers []record.Header, err error) {
	for _, ref := range references {
		fact, exists, err := e.lookUp(ref)
		if err != nil {
			return nil, err
		} else if exists {
			headers = append(headers, record.Header{Key: ref.as, Value: fact.text()})
		}
	}
	return headers, nil
}

func tombstoneHeaders(references []reference) (headers []record.Header) {
	for _, ref := range references {
		if ref.name == "op" {
			headers = append(headers, record.Header{Key: ref.as, Value: []byte("d")})
		}
	}
	return headers
}
