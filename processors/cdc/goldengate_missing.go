package cdc

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// missingSuffix names the flag that the Avro operation formatter puts beside each
// column. A column that was not captured is null, and only its flag tells.
const missingSuffix = "_isMissing"

// dropMissing removes the flags, and the columns that they mark.
func (c *change) dropMissing() {
	var missing row
	c.before, _ = c.before.withoutMissing()
	c.after, missing = c.after.withoutMissing()
	for _, column := range missing {
		if _, known := c.before.find(column.name); !known {
			c.withheld = append(c.withheld, column)
		}
	}
}

func (r row) withoutMissing() (captured, missing row) {
	if !slices.ContainsFunc(r, func(c column) bool { return strings.HasSuffix(c.name, missingSuffix) }) {
		return r, nil
	}
	kinds := make(map[string]jsontext.Kind, len(r))
	for _, c := range r {
		kinds[c.name] = c.value.Kind()
	}
	captured = make(row, 0, len(r)/2)
	for _, c := range r {
		flagged, hasSuffix := strings.CutSuffix(c.name, missingSuffix)
		switch kind := c.value.Kind(); {
		case hasSuffix && kinds[flagged] != 0 && (kind == 't' || kind == 'f'):
		case kinds[c.name+missingSuffix] == 't':
			missing = append(missing, c)
		default:
			captured = append(captured, c)
		}
	}
	return captured, missing
}
