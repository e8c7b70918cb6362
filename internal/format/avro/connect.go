package avro

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/schema"
)

// This file has what Confluent's AvroConverter makes of Avro, where that differs
// from nekton's own model.

const (
	unionName    = "io.confluent.connect.avro.Union"
	mapEntryName = "io.confluent.connect.avro.MapEntry"
)

// connectLogicalTypes is those of logicalTypes that Connect has too.
var connectLogicalTypes = []string{"date", "time-millis", "timestamp-millis"}

// asStruct makes a union of several types read as a struct.
func (p *parser) asStruct(n *node) error {
	var fields []schema.Field
	for _, branch := range n.branches {
		n.members = append(n.members, len(fields))
		if branch.wire == wireNull {
			continue
		}
		name := wireNames[branch.wire]
		if branch.name != "" {
			if name = branch.name; !p.model.FullBranchNames {
				name = name[strings.LastIndexByte(name, '.')+1:]
			}
		}
		if slices.ContainsFunc(fields, func(f schema.Field) bool { return f.Name == name }) {
			return errors.New("two branches of a union have the name " + name + ", which Connect's model cannot tell apart")
		}
		fields = append(fields, schema.Field{Name: name, Schema: branch.meaning})
	}
	n.meaning = schema.ConnectUnion(unionName, fields).WithOptional(n.meaning.Optional)
	return nil
}

// branch reads the value of a union that reads as a struct.
func (d *decoder) branch(n *node, i int) (err error) {
	d.out, err = n.meaning.AppendBranch(d.out, n.members[i], func(dst []byte) ([]byte, error) {
		d.out = dst
		err := d.value(n.branches[i])
		return d.out, err
	})
	return err
}

// asMap makes an array of Connect's map entries read as a map. That is how the
// converter writes a map whose keys are optional or are not strings.
func asMap(n *node) error {
	entry := n.items.meaning
	key, value := entry.Field("key"), entry.Field("value")
	if len(entry.Fields) != 2 || key == nil || value == nil {
		return errors.New("a map's entries must have just the fields key and value")
	}
	m := schema.MapOf(key, value)
	n.meaning.Kind, n.meaning.Keys, n.meaning.Items, n.entries = m.Kind, m.Keys, m.Items, true
	return nil
}

// entry reads a map's entry as a member of an object.
func (d *decoder) entry(n *node) error {
	start := len(d.out)
	if err := d.value(n.fields[0].node); err != nil {
		return err
	}
	if n.fields[0].name == "key" {
		d.out = schema.EndMapKey(d.out, start)
		return d.value(n.fields[1].node)
	}
	value := bytes.Clone(d.out[start:])
	d.out = d.out[:start]
	if err := d.value(n.fields[1].node); err != nil {
		return err
	}
	d.out = append(schema.EndMapKey(d.out, start), value...)
	return nil
}

// connectDefault returns the default that Connect gives a field of type n. It forgets
// the field's own when it turns a union with null into an optional type.
func connectDefault(n *node, declared jsontext.Value) jsontext.Value {
	if n.wire == wireUnion && n.members == nil {
		for _, branch := range n.branches {
			if branch.wire != wireNull {
				return branch.connectDefault
			}
		}
	}
	if declared == nil {
		return n.connectDefault
	}
	return declared
}
