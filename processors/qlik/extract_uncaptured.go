package qlik

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// findUncaptured returns the columns of a row that the event's columnMask leaves out.
// firstOnly is for a warning, which must cost little, and which only a null deserves.
func findUncaptured(e *qlik.Event, row []byte, types layout, firstOnly bool) (names []string, err error) {
	if isNull(e.Headers[qlik.ColumnMask]) || firstOnly && !bytes.Contains(row, []byte("null")) {
		return nil, nil
	}
	var room [32]byte
	mask, err := qlik.ReadMask(room[:], e.Headers[qlik.ColumnMask], types.headers.Field("columnMask"))
	if err != nil {
		return nil, fmt.Errorf(`%w in "headers.columnMask"`, err)
	}
	if len(mask) == 0 || isWhole(mask, row, types.columns) {
		return nil, nil
	}
	place := 0
	_ = jsondoc.Read(row, func(r *jsondoc.Reader) error { // what is not an object fails later, as no row
		return r.Fields(func(name []byte) error {
			if !mask.Has(name, place, types.columns) {
				if names = append(names, string(name)); firstOnly {
					return errFound
				}
			}
			place++
			return r.SkipValue()
		})
	})
	return names, nil
}

var errFound = errors.New("found")

// isWhole shows of most events, without reading their row, that the mask covers
// it. A row has at most one more column than commas.
func isWhole(mask qlik.Mask, row []byte, declared *schema.Schema) bool {
	marked := mask.Leading()
	return marked > bytes.Count(row, []byte(",")) || declared != nil && !declared.Partial && marked >= len(declared.Fields)
}

func without(row []byte, omit func(name string, m jsondoc.Member) bool) []byte {
	return jsondoc.AppendObject(nil, slices.DeleteFunc(membersOf(nil, row), func(m jsondoc.Member) bool { return omit(string(jsondoc.Text(m.Name)), m) }))
}

// applyUncaptured deals with the uncaptured columns of an upsert.
func (x *extractor) applyUncaptured(rec *record.Record, e *qlik.Event, types layout, names []string, moves bool) error {
	x.uncapturedRows.Incr(1)
	first := x.column(rec, e.Data, types, names[0])
	switch x.uncaptured {
	case uncapturedKeep:
		x.keptNull.warn(rec, "Column %v was not captured, and its null would erase the value in a sink. Have the source log whole rows, or set uncaptured to omit or fail.", first)
	case uncapturedFail:
		return fault.Errorf("column %v was not captured, so its null is not a value; have the source log whole rows", first.name())
	default:
		if moves {
			x.lostColumn.warn(rec, "The key changed, and column %v was not captured, so the new row lacks it. Have the source log whole rows.", first)
		}
		x.omit(rec, e, names)
	}
	return nil
}

// omit leaves columns out of the new row. One of the key is needed to find the row,
// so it takes its old value if that is known.
func (x *extractor) omit(rec *record.Record, e *qlik.Event, names []string) {
	omitted := make(map[string]bool, len(names))
	for _, name := range names {
		omitted[name] = true
	}
	keys, _ := x.keyColumns(rec)
	for _, key := range keys {
		if !omitted[key] {
			continue
		}
		if old := jsondoc.Find(membersOf(nil, e.Before), key); !isNull(old) {
			e.Data, omitted[key] = jsondoc.AppendObject(nil, withMember(membersOf(nil, e.Data), key, old)), false
		}
	}
	e.Data = without(e.Data, func(name string, _ jsondoc.Member) bool { return omitted[name] })
}

// omitFromDelete keeps a soft delete from erasing the columns that it lacks.
func omitFromDelete(e *qlik.Event, types layout) error {
	row := &e.Data
	if e.Before.Kind() == '{' {
		row = &e.Before
	}
	names, err := findUncaptured(e, *row, types, false)
	if len(names) > 0 {
		*row = without(*row, func(name string, m jsondoc.Member) bool { return isNull(m.Value) && slices.Contains(names, name) })
	}
	return err
}
