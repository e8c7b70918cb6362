package cdc

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// goldenGate maps each op_type, in upper case, to its meaning.
type goldenGate map[string]operation

func newGoldenGate(opTypes plugin.Config) goldenGate {
	g := goldenGate{}
	for field, op := range map[string]operation{"insert": opInsert, "update": opUpdate, "delete": opDelete, "truncate": opTruncate} {
		code := strings.ToUpper(opTypes.NonBlank(field))
		if g[code] != "" {
			opTypes.Failf(field, "%q stands for two operations", code)
		}
		g[code] = op
	}
	return g
}

func (g goldenGate) read(rec *record.Record, declared *schema.Schema) ([]change, error) {
	var room [16]jsondoc.Member
	event, err := jsondoc.Members(room[:0], rec.JSON())
	if err != nil {
		return nil, err
	}
	c := change{op: g[strings.ToUpper(text(jsondoc.Find(event, "op_type")))], table: text(jsondoc.Find(event, "table"))}
	if c.op == "" {
		return nil, errors.New(`not a GoldenGate event: expected one of op_types in "op_type"`)
	}
	if keys := jsondoc.Find(event, "primary_keys"); keys != nil && json.Unmarshal(keys, &c.keys) != nil {
		return nil, errors.New(`expected a list of column names in "primary_keys"`)
	}
	err = c.readImages(event, declared)
	c.dropMissing()
	return []change{c}, err
}
