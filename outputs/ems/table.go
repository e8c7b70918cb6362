package ems

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/ems"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
)

// warningInterval keeps a type that changes with every record from flooding the log.
const warningInterval = 10 * time.Second

// maxKnownColumns bounds the memory of a table whose names are data.
const maxKnownColumns = 10 * parquet.MaxColumns

// table remembers the columns of all partitions, so that each keeps its type.
type table struct {
	target        ems.Target
	labels        []string // of its metrics
	pins          parquet.Pins
	added         addedColumns
	extras        []parquet.Extra // the added columns
	keys          []string        // the primary keys that a record must supply
	order         string          // the order column, if a record should supply it
	always        []string        // both of those, which every file has once they are known
	allowNullKeys bool
	exactKeys     bool // refuse a key that a DOUBLE may have rounded
	log           *service.Logger
	showsNames    bool // in warnings too, for nekton check, which prints the records anyway

	latest atomic.Pointer[parquet.Layout] // of the latest file, which usually suits the next batch

	mu     sync.Mutex
	known  parquet.Union
	names  map[string]fault.Private // of the known top-level columns, as the rows that brought them had them
	warned map[string]time.Time     // by format
}

func newTable(conf *config, to destination, log *service.Logger) *table {
	t := &table{
		target: ems.Target{Table: to.table}, added: addedColumns{metadata: conf.kafkaMetadata}, pins: conf.columnTypes.pinsFor(to.table, conf.types),
		allowNullKeys: conf.allowNullKeys, exactKeys: conf.sourceKeys, log: log, names: map[string]fault.Private{}, warned: map[string]time.Time{},
	}
	if conf.manyTables {
		t.log = log.With("table", to.table)
	}
	if to.keys != "" {
		t.target.PrimaryKeys, t.target.OrderColumn = strings.Split(to.keys, ","), cmp.Or(conf.orderField, orderColumn)
		t.added.order = conf.orderField == ""
	}
	t.extras = t.added.columns()
	t.keys = slices.DeleteFunc(slices.Clone(t.target.PrimaryKeys), t.isAdded)
	if !t.isAdded(t.target.OrderColumn) {
		t.order = t.target.OrderColumn
	}
	t.always = append(slices.Clone(t.keys), t.order)
	return t
}

func (t *table) isAdded(name string) bool {
	return slices.ContainsFunc(t.extras, func(e parquet.Extra) bool { return e.Name == name })
}

// fits reports whether a valid row can be written with a layout, which may be
// nil, and leaves little of it unused.
func (t *table) fits(row *parquet.Row, layout *parquet.Layout) bool {
	if layout == nil || row.Spare(layout) > spareColumns {
		return false
	}
	fitted, err := row.Fit(layout)
	return err == nil && fitted == layout && t.checkKeys(row, layout) == nil
}

// learn returns the columns that a row needs, and remembers them. An invalid
// row changes nothing.
func (t *table) learn(row *parquet.Row) (*parquet.Layout, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	layout, err := t.narrowest(row, &t.known)
	if err == nil {
		err = t.known.Check(row, layout)
	}
	var typeChange error
	if errors.Is(err, parquet.ErrTypeChange) {
		typeChange = err
		if layout, err = row.Fit(nil); errors.Is(err, parquet.ErrTypeChange) {
			err = fmt.Errorf("%w within one record; flatten can store such a list as text", err)
		}
	}
	if err == nil {
		err = cmp.Or(t.checkColumns(row, layout), t.checkKeys(row, layout))
	}
	switch {
	case err != nil:
		return nil, err
	case typeChange != nil:
		t.warn("Type conflict: %v. Files now have the new record's columns, which EMS will not load into a table that has the old type.", fault.Words(typeChange))
		t.forget()
	case t.known.Size() > maxKnownColumns:
		t.warn("The table has more columns than the %d that are remembered, so their types are inferred anew. If names are data, keep them in a map or use json_chunks.", maxKnownColumns)
		t.forget()
	}
	t.remember(row, layout)
	return layout, nil
}

func (t *table) forget() {
	t.known = parquet.Union{}
	clear(t.names)
}

func (t *table) remember(row *parquet.Row, layout *parquet.Layout) {
	size := t.known.Size()
	if t.known.Add(layout, 1); t.known.Size() == size {
		return
	}
	for column, name := range row.Names() {
		if _, known := t.names[column]; !known && layout.Has(column) {
			t.names[column] = name
		}
	}
}

// name returns a column's name for a warning. It needs the lock.
func (t *table) name(column string) fault.Private {
	if t.isAdded(column) || slices.Contains(t.always, column) {
		return fault.Name(column, 0, true)
	}
	return cmp.Or(t.names[column], fault.Name(column, 0, false))
}

// declares needs the lock.
func (t *table) declares(column string) bool {
	name := t.name(column)
	return name.Instead == name.Text
}

// narrowest fits a row to just those of some columns that it needs.
func (t *table) narrowest(row *parquet.Row, columns *parquet.Union) (*parquet.Layout, error) {
	layout, err := row.Fit(columns.Select(row, t.always...))
	if err == nil && layout.Empty() && len(t.extras) == 0 { // a file needs a column
		return row.Fit(columns.Select(row, columns.FirstFlat()))
	}
	return layout, err
}

// layoutFor returns the layout of a file that needs these columns. It has the
// table's other columns too, unless they are many.
func (t *table) layoutFor(needed *parquet.Union) *parquet.Layout {
	layout := needed.Layout()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known.Size() <= needed.Size()+spareColumns {
		var all parquet.Union
		all.Add(t.known.Layout(), 1)
		// The table may have started afresh since, with other types.
		if outcome, err := all.Try(layout, 1); err == nil && outcome.Columns <= parquet.MaxColumns {
			all.Add(layout, 1)
			layout = all.Layout()
		}
	}
	t.warnAbout(layout)
	t.latest.Store(layout)
	return layout
}

func (t *table) checkColumns(row *parquet.Row, layout *parquet.Layout) error {
	if layout.Empty() && len(t.extras) == 0 {
		return errors.New("the record has no field with a value or a declared type, so its file would have no columns")
	}
	for column := range layout.Columns() {
		switch name := column.Name; {
		case '0' <= name[0] && name[0] <= '9':
			return fault.Errorf("column %v starts with a digit; rename the field", row.Name(name))
		case t.isAdded(name):
			return fmt.Errorf("column %q is one that this output adds; rename the field", name)
		case column.Nested && slices.Contains(t.keys, name):
			return fmt.Errorf("primary key %q is nested; use flatten", name)
		}
	}
	return nil
}

func (t *table) checkKeys(row *parquet.Row, layout *parquet.Layout) error {
	for _, key := range t.keys {
		switch {
		case t.exactKeys && row.MayBeRounded(key):
			return fmt.Errorf("primary key %q is too large for a DOUBLE to tell it from its neighbours; give it the type string or int64 in column_types", key)
		case row.Has(key):
		case !layout.Has(key):
			return fault.Errorf("primary key %q is missing (columns: %v); names are case-sensitive", key, listColumns(layout, key, row.Declares))
		case !t.allowNullKeys:
			return fmt.Errorf("primary key %q is null or missing; allow_null_primary_keys accepts that", key)
		}
	}
	return nil
}

// listColumns names the declared columns, and one that is the wanted one in another case.
func listColumns(layout *parquet.Layout, wanted string, declared func(string) bool) fault.Private {
	var names []fault.Private
	for column := range layout.Columns() {
		names = append(names, fault.Name(column.Name, 0, declared(column.Name) || strings.EqualFold(column.Name, wanted)))
	}
	return fault.List(names)
}

// warnAbout reports what EMS accepts in an upload but may fail to load later.
func (t *table) warnAbout(layout *parquet.Layout) {
	if t.order != "" && !layout.Has(t.order) {
		t.warn("The order_field %q is missing (columns: %v), so EMS cannot tell which row of a key is the latest.", t.order, listColumns(layout, t.order, t.declares))
	}
	folded := map[string]string{}
	for _, extra := range t.extras {
		folded[strings.ToLower(extra.Name)] = extra.Name
	}
	for column := range layout.Columns() {
		if column.Nested {
			t.warn("Column %v is nested, and EMS expects flat rows; use flatten.", t.name(column.Name))
		}
		if column.Decimal {
			t.warn("Column %v is a DECIMAL, which EMS does not ingest; set decimals_to_double.", t.name(column.Name))
		}
		lower := strings.ToLower(column.Name)
		if twin, taken := folded[lower]; taken {
			t.warn("Columns %v and %v differ only in case, which EMS ignores.", t.name(twin), t.name(column.Name))
		}
		folded[lower] = column.Name
	}
}

func (t *table) warnAboutLength(row *parquet.Row) {
	if name, found := row.StringLongerThan(maxVarcharLength); found {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.warn("Column %v has a string of more than %d bytes, which no VARCHAR in EMS can hold; shorten it, or use json_chunks.", row.Name(string(name)), maxVarcharLength)
	}
}

// warn needs the lock.
func (t *table) warn(format string, args ...any) {
	if time.Since(t.warned[format]) >= warningInterval {
		t.warned[format] = time.Now()
		warning := fault.Errorf(format, args...)
		if named, ok := fault.Hidden(warning); ok && t.showsNames {
			warning = errors.New(named)
		}
		t.log.Warn(warning.Error())
		plugin.LogHidden(t.log, warning)
	}
}
