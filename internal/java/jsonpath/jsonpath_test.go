package jsonpath

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var order = []byte(`{"id":9007199254740993,"sum":12.30,"code":"7","who":{"a b":"O'Neil"},"paid":true,"note":null,"tags":["x","yz"],"lines":[{"n":1},{"n":5}]}`)

func TestMatches(t *testing.T) {
	for source, want := range map[string]bool{
		`$[?(@.id == 9007199254740992)]`: false, `$.[?(@.id>9007199254740992)]`: true, `$[?(@.sum == 12.3)]`: true, `$[?(@.sum == '12.3')]`: true,
		`$[?(@.code == 7)]`: true, `$[?(@.code > 6)]`: false, `$[?(@.code >= "7")]`: true, `$[?(@.paid != true)]`: false, `$[?(@.note == null)]`: true,
		`$.who[?(@['a b'] in ['Lee', 'O\'Neil'])]`: true, `$[?(@.code NIN [7])]`: false, `$[?(@.who['a b'] =~ /o.*/i)]`: true, `$[?(@.tags =~ /y/)]`: false,
		`$[?(@.tags =~ /y./)]`: true, `$.lines[?(@.n > 4)]`: true, `$.lines[0][?(@.n > 4)]`: false, `$[?(@.tags[1] == 'y\u007a')]`: true, `$[?(@.who)]`: true,
		`$[?(@.paid == true || @.sum < 0 && @.id < 0)]`: true, `$[?((@.paid == true || @.sum < 0) && @.id < 0)]`: false, `$[?(!(@.sum < 0))]`: true,
	} {
		c, err := Compile(source)
		require.NoError(t, err, source)
		got, err := c.Matches(order)
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestMissing(t *testing.T) {
	for _, source := range []string{`$.no[?(@.a)]`, `$[?(@.note > 1)]`, `$[?(@.no == null)]`, `$[?(@.paid == true || @.code.a == 1)]`, `$[?(!@.tags[2])]`} {
		c, err := Compile(source)
		require.NoError(t, err, source)
		_, err = c.Matches(order)
		assert.ErrorIs(t, err, ErrMissing, source)
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		`$.a`: "expected a filter", `$..a[?(@.b)]`: "deep scans", `$[?(@.a size 2)]`: "operator size", `$[?(@.a === 2)]`: "operator ===",
		`$[?(@.a.length() > 1)]`: "length()", `$[?(@.a == @.b)]`: "position 12", `$[?(@.a)].b`: "nothing may follow", `$[?(@.a =~ /(?=a)/)]`: "look",
		`$[?(@.a == '\q')]`: "escape", `$[?(` + strings.Repeat("(", 200): "levels",
	} {
		_, err := Compile(source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestIntegersCompareExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := rapid.Int64().Draw(t, "a")
		b := a + rapid.Int64Range(-1, 1).Draw(t, "difference")
		for op, want := range map[string]bool{"==": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b} {
			c, err := Compile(fmt.Sprintf("$[?(@.n %s %d)]", op, b))
			require.NoError(t, err)
			got, err := c.Matches(fmt.Appendf(nil, `{"n":%d}`, a))
			require.NoError(t, err)
			require.Equal(t, want, got, op)
		}
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(`$.lines[?(!(@['n'] in [1, 'a\n']) || @.b[0] =~ /a/i && @.c <= 1e3)]`)
	f.Fuzz(func(t *testing.T, source string) {
		c, err := Compile(source)
		if err != nil {
			require.Regexp(t, "^at position|longer than", err.Error())
			return
		}
		_, _ = c.Matches(order) // it must not panic
	})
}
