package parquet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckNamesOnlyDeclaredColumns(t *testing.T) {
	declared := recordOf(t, `{"field":"d","type":"record","fields":[{"field":"n","type":"int64"}]}`)
	for _, c := range []struct{ before, after, want string }{
		{`{"a":1}`, `{"b":1,"a":"x"}`, `column #2 changes type`},
		{`{"a":{"n":1}}`, `{"a":{"b":1,"n":"x"}}`, `column #1.#2 changes type`},
		{`{"a":[{"n":1}]}`, `{"a":[{"n":"x"}]}`, `column #1."value".? changes type`},
		{`{"d":{"n":1}}`, `{"d":{"n":"x"}}`, `column "d.n" changes type`},
		{`{"d":{"a":1}}`, `{"d":{"a":"x"}}`, `column "d".#1 changes type`},
	} {
		row := NewTypes(Options{}).NewRow()
		fit := func(doc string) *Layout {
			require.NoError(t, row.Parse([]byte(doc), declared))
			layout, err := row.Fit(nil)
			require.NoError(t, err)
			return layout
		}
		var known Union
		known.Add(fit(c.before), 1)
		err := known.Check(row, fit(c.after))
		assert.ErrorIs(t, err, ErrTypeChange)
		assert.ErrorContains(t, err, c.want)
	}
}
