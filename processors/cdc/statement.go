package cdc

import (
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
)

// statement is a DDL or DML record.
type statement struct {
	op      operation
	table   string
	keys    []string
	columns row
}

func (s statement) encode(t types) ([]byte, error) {
	const typicalFrameBytes, typicalColumnBytes = 160, 96
	out := make([]byte, 0, typicalFrameBytes+typicalColumnBytes*len(s.columns))
	out = jsondoc.AppendString(append(out, `{"table":`...), s.table)
	out = s.appendSchema(append(out, `,"schema":`...), t)
	if s.op == opDeclare {
		return append(out, '}'), nil
	}
	out = jsondoc.AppendString(append(out, `,"op_type":`...), s.op)
	out = append(out, `,"primary_keys":[`...)
	for i, name := range s.keys {
		out = jsondoc.AppendString(separated(out, i), name)
	}
	out = append(out, `],"change":{`...)
	for i, c := range s.columns {
		out = append(jsondoc.AppendString(separated(out, i), c.name), ':')
		var err error
		if out, err = t.appendValue(out, c); err != nil {
			return nil, fault.Errorf("column %v, of type %s: %w", t.nameOf(c), t.of(c), err)
		}
	}
	return append(out, "}}"...), nil
}

// appendSchema appends an Avro record inside a JSON string.
func (s statement) appendSchema(out []byte, t types) []byte {
	out = append(out, `"{\"type\":\"record\",\"name\":\"columns\",\"fields\":[`...)
	var quoted []byte
	for i, c := range s.columns {
		out = append(separated(out, i), `{\"name\":`...)
		quoted = jsondoc.AppendString(quoted[:0], c.name)
		for _, b := range quoted {
			if b == '"' || b == '\\' {
				out = append(out, '\\')
			}
			out = append(out, b)
		}
		out = append(append(append(out, `,\"type\":[\"null\",\"`...), t.of(c)...), `\"]}`...)
	}
	return append(out, `]}"`...)
}

func separated(out []byte, position int) []byte {
	if position > 0 {
		return append(out, ',')
	}
	return out
}
