package checks

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheUnwrapIsCheckedAgainstEMS(t *testing.T) {
	for fields, want := range map[[2]string]string{
		{"uncaptured: OMIT", ""}:                                          "2 omit-before-ems",
		{"", "order_field: __changeSequence"}:                             "2 missing-order-field",
		{"add_fields: [changeSequence]", "order_field: __changeSequence"}: "",
		{"uncaptured: fail", ""}:                                          "",
		{"key_changes: split", "order_field: s"}:                          "2 split-before-ems",
		{"key_changes: split, delete_mode: soft", ""}:                     "3 split-before-ems",
		{"key_changes: split, delete_mode: soft", "order_field: s"}:       "",
	} {
		yaml := stops + "pipeline: {processors: [{qlik_extract_new_record_state: {" + fields[0] + "}}]}\n" +
			"output: {ems: {endpoint: 'https://ems.invalid', authorization: Bearer k, table: t, " + fields[1] + "}}"
		assert.Equal(t, want, summary(t, yaml), yaml)
	}
}
