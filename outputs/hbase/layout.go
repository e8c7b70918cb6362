package hbase

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/jsondoc"
)

const (
	maxSchemaBytes  = 4 << 20
	cachedLayouts   = 1024
	maxCachedSource = 128 << 10
)

// layout is what a statement's table, schema and primary keys say. Records
// repeat those, so it is worked out once and shared.
type layout struct {
	source  source
	table   hbase.Table
	columns []column
	byName  map[string]int
	keys    []int // into columns, in the order of the row key
}

// source is the JSON text that a layout was made from.
type source struct{ table, schema, keys string }

func (l *layout) describes(s *statement) bool {
	return l != nil && l.source.table == string(s.table) && l.source.keys == string(s.keys) && l.source.schema == string(s.schema)
}

// find returns a column's position, or -1. Values mostly come in the schema's order.
func (l *layout) find(name []byte, guess int) int {
	if guess < len(l.columns) && bytes.Equal(l.columns[guess].name, name) {
		return guess
	}
	if i, ok := l.byName[string(name)]; ok {
		return i
	}
	return -1
}

type layouts struct {
	*config
	known *lru.Cache[source, *layout]
}

func newLayouts(conf *config) *layouts {
	known, _ := lru.New[source, *layout](cachedLayouts) // fails only for a size below 1
	return &layouts{conf, known}
}

func (ls *layouts) of(s *statement) (l *layout, err error) {
	from := source{string(s.table), string(s.schema), string(s.keys)}
	if l, ok := ls.known.Get(from); ok {
		return l, nil
	}
	l = &layout{source: from}
	if l.table, err = ls.readTable(s.table); err != nil {
		return nil, err
	}
	if err := l.readColumns(s.schema); err != nil {
		return nil, err
	}
	if err := l.readKeys(s.keys); err != nil {
		return nil, err
	}
	if len(from.schema)+len(from.keys) <= maxCachedSource {
		ls.known.Add(from, l)
	}
	return l, nil
}

func (ls *layouts) readTable(value jsontext.Value) (hbase.Table, error) {
	if value.Kind() != '"' {
		return hbase.Table{}, fmt.Errorf("not a DDL or DML record: %w; cdc_normalize converts change events", expected("table", "a string", value))
	}
	name := string(jsondoc.Text(value))
	table := splitTableName(name, ls.compat)
	err := table.Validate()
	if table == ls.clockTable {
		err = errors.New("it is the clock_table")
	}
	if err != nil {
		return table, fmt.Errorf("table %.100q: %w", name, err)
	}
	return table, nil
}

func (l *layout) readColumns(schema jsontext.Value) error {
	if kind := schema.Kind(); kind != '"' && kind != '{' {
		return expected("schema", "an Avro record as a string", schema)
	}
	if len(schema) > maxSchemaBytes {
		return fmt.Errorf("the schema is past the limit of %d MiB", maxSchemaBytes>>20)
	}
	var declared struct {
		Type   string `json:"type"`
		Fields []struct {
			Name *string        `json:"name"`
			Type jsontext.Value `json:"type"`
		} `json:"fields"`
	}
	text := jsondoc.Text(schema)
	if err := jsondoc.Validate(text); err != nil {
		return fmt.Errorf("the schema: %w", err)
	}
	if json.Unmarshal(text, &declared) != nil || declared.Type != "record" || declared.Fields == nil { // the library's error may quote the text
		return errors.New(`the schema is not an Avro record: it needs the "type" record and a list of "fields"`)
	}
	l.byName = make(map[string]int, len(declared.Fields))
	for i, field := range declared.Fields {
		if field.Name == nil {
			return fmt.Errorf("field %d of the schema has no name", i+1)
		}
		c := column{name: []byte(*field.Name), kind: readType(field.Type)}
		if _, repeated := l.byName[*field.Name]; repeated {
			return c.failed(errors.New("the schema has it twice"))
		}
		if c.kind == unsupported {
			return c.failed(fmt.Errorf("its type is none of %s, nor a union of one with null", strings.Join(typeNames[booleanType:], ", ")))
		}
		l.byName[*field.Name], l.columns = i, append(l.columns, c)
	}
	return nil
}

func (l *layout) readKeys(keys jsontext.Value) error {
	var names []string
	if keys != nil && json.Unmarshal(keys, &names) != nil {
		return errors.New(`expected a list of column names in "primary_keys"`)
	}
	listed := slices.Clone(names)
	slices.SortFunc(names, func(a, b string) int { // as Java orders strings
		return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
	})
	for _, name := range names {
		i, ok := l.byName[name]
		if !ok {
			return fault.Errorf("primary key %v is not in the schema (columns: %.300s); names are case-sensitive", fault.Name(name, slices.Index(listed, name)+1, false), l.names())
		}
		l.keys = append(l.keys, i)
	}
	return nil
}

func (l *layout) names() []byte {
	names := make([][]byte, len(l.columns))
	for i, c := range l.columns {
		names[i] = c.name
	}
	return bytes.Join(names, []byte(", "))
}
