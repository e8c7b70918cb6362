package lucene

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDepartures(t *testing.T) {
	for query, want := range map[string]string{
		`p:[10 TO *]`: "floats that lie outside", `p:[* TO \-3]`: "floats that lie outside", `a:[0.0 TO 9.0]`: "integers that lie outside",
		`name:Jo*`: "capitals", `name:[A TO M]`: "capitals", `name:/é.*/`: "accents", `n:(1 2)`: "as text", `f:a^0`: "^0", `f:ab~`: "scored zero",
	} {
		if found := Departures(query); assert.NotEmpty(t, found, query) {
			assert.Contains(t, found[0].Error(), want, query)
		}
	}
	for _, query := range []string{`p:[10 TO 20]`, `p:[0 TO *]`, `p:[1.5 TO *]`, `name:John`, `name:jo*`, `n:1 n:2`, `f:a^0.5`, `f:(a b)`, `stray`, `*:*`, `(`} {
		assert.Empty(t, Departures(query), query)
	}
}
