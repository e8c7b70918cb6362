package connect

import (
	"cmp"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/debezium"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/processors/internal/warn"
)

type unavailableAction string

const (
	passUnavailable unavailableAction = "pass"
	omitUnavailable unavailableAction = "omit"
	failUnavailable unavailableAction = "fail"
)

func unavailableFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringAnnotatedEnumField("on_unavailable", map[string]string{
			string(passUnavailable): "The placeholder stays, as in Debezium. The first in each table is logged.",
			string(omitUnavailable): "The column is left out, for a sink that keeps what a row lacks. If the row has a new key, there is nothing to keep, so it lacks the column, with a warning.",
			string(failUnavailable): "It is a bad record.",
		}).Description("What to do with a column that the database did not log, such as an unchanged TOAST value.").Default(string(passUnavailable)),
		service.NewStringField("unavailable_value").
			Description("Debezium's `unavailable.value.placeholder`, which stands for such a column.").Default(debezium.DefaultPlaceholder).Advanced(),
	}
}

// unavailableColumns deals with the columns that hold Debezium's placeholder.
type unavailableColumns struct {
	placeholder debezium.Placeholder
	action      unavailableAction
	warnings    *warn.Once
}

func readUnavailable(c plugin.Config, warnings *warn.Once) unavailableColumns {
	placeholder, err := debezium.NewPlaceholder(c.NonBlank("unavailable_value"))
	c.Check("unavailable_value", err)
	return unavailableColumns{placeholder, plugin.Enum(c, "on_unavailable", passUnavailable, omitUnavailable, failUnavailable), warnings}
}

// apply returns the new row of an update, or of the insert that ends a key change.
func (u unavailableColumns) apply(rec *record.Record, row datum) (datum, error) {
	const remedy = "have the source log whole rows, as with REPLICA IDENTITY FULL"
	o, err := row.object()
	if err != nil {
		return row, err
	}
	_, moved := rec.Header(debezium.OldKeyHeader)
	var omitted []string
	for i, m := range o.members {
		if !u.placeholder.Is(m.Value) {
			continue
		}
		name := string(jsondoc.Text(m.Name))
		table := cmp.Or(rec.MetaText(record.MetaTable), rec.Topic)
		switch column := fault.Name(name, i+1, o.schema.Field(name) != nil); {
		case u.action == passUnavailable:
			u.warnings.Warnf(table, "Column %v of %.200q holds Debezium's unavailable value, which reaches the output as if it were data. Set on_unavailable, or %s.", column, table, remedy)
			return row, nil
		case u.action == failUnavailable:
			return row, fault.Errorf("column %v holds Debezium's unavailable value; %s", column, remedy)
		case moved && omitted == nil:
			u.warnings.Warnf(table, "A row of %.200q has a new key, and lacks column %v, which the database did not log. To keep it, %s.", table, column, remedy)
		}
		omitted = append(omitted, name)
	}
	if omitted == nil {
		return row, nil
	}
	o.remove(omitted)
	return o.datum(), nil
}
