package checks

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/pipeline"
)

// qlikBeforeEMS reports the unwrap's settings that EMS turns into wrong rows.
func (f *flow) qlikBeforeEMS(output *pipeline.Component) {
	unwrap := f.qlikUnwrap
	if unwrap == nil {
		return
	}
	is := func(field, value string) bool { return strings.EqualFold(strings.TrimSpace(unwrap.Text(field)), value) }
	if is("uncaptured", "omit") {
		f.report.add(unwrap, false, "omit-before-ems", "EMS replaces whole rows, so a column that uncaptured: omit leaves out is erased there; use uncaptured: fail, and have the source log whole rows")
	}
	addsSequence := slices.ContainsFunc(unwrap.List("add_fields"), func(name *yaml.Node) bool {
		return strings.Contains(name.Value, "changeSequence") || strings.Contains(name.Value, "${")
	})
	if strings.TrimSpace(output.Text("order_field")) == "__changeSequence" && !addsSequence {
		f.report.add(unwrap, false, "missing-order-field", "ems orders rows by __changeSequence, which they lack; add changeSequence to add_fields")
	}
	if !is("key_changes", "split") {
		return
	}
	if !is("delete_mode", "soft") {
		f.report.add(unwrap, false, "split-before-ems", "EMS cannot delete, so the old row of a split key change stays as it was; use delete_mode: soft")
	}
	if strings.TrimSpace(output.Text("order_field")) == "" {
		f.report.add(output, false, "split-before-ems", "the two keys of a split key change may live in different partitions, whose offsets cannot be compared; add changeSequence to add_fields, and set order_field: __changeSequence")
	}
}
