package checks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFileSizeBeyondTheBudgetIsReported(t *testing.T) {
	toEMS := func(fields string) string {
		return "output: {ems: {endpoint: 'https://ems.invalid', authorization: Bearer k, table: t, " + fields + "}}"
	}
	small := strings.Replace(stops, "topics:", "max_buffered_bytes: 2000000, topics:", 1)
	for yaml, want := range map[string]string{
		stops + toEMS("max_file_bytes: 100000000"):   "2 file-size",
		small + toEMS("max_file_bytes: 5000000"):     "2 file-size",
		stops + toEMS("max_file_bytes: 5000000"):     "",
		small + toEMS(""):                            "",
		otherIn + toEMS("max_file_bytes: 100000000"): "",
	} {
		assert.Equal(t, want, summary(t, yaml), yaml)
	}
}
