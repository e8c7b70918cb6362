package connect

import (
	"bytes"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// Members returns the members of an object, which may be the payload beside
// a Connect schema. They are nil if it is null.
func (d *Decoder) Members(doc []byte, declared *schema.Schema) ([]jsondoc.Member, *schema.Schema, error) {
	if string(bytes.TrimSpace(doc)) == "null" {
		return nil, nil, nil
	}
	members, err := jsondoc.Members(make([]jsondoc.Member, 0, 8), doc)
	if err != nil {
		return nil, nil, err
	}
	payload, kind := jsondoc.Find(members, "payload"), jsondoc.Find(members, "schema").Kind()
	switch {
	case len(members) != 2 || payload == nil || kind != '{' && kind != 'n':
		return members, declared, nil
	case payload.Kind() == 'n':
		return nil, nil, nil
	}
	if doc, declared, err = d.Decode(doc); err != nil {
		return nil, nil, err
	}
	members, err = jsondoc.Members(members[:0], doc)
	return members, declared, err
}
