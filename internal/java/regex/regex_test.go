package regex

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{`orders|refunds`, "refunds", "orders.old"},
		{`a|ab`, "ab", "b"},
		{`(?i)prod\.(?-i:x)`, "PROD.x", "prod.X"},
		{`\Qa.b\E+`, "a.bb", "axb"},
		{`\Q(a`, "(a", "a"},
		{`\p{Lower}\P{Alpha}\p{IsLu}`, "a1B", "abB"},
		{`\0141\x62\u0063\x{64}\h`, "abcd ", "abcd"},
		{`(?s)a.\Z`, "ab", "abc"},

		// Go would accept these, and read them differently.
		{`[[:alpha:]]`, ":", "z"},
		{`[a[0-9]]`, "5", "5]"},
		{`a{02}`, "aa", "a{02}"},
		{`[\Qa-z\E]`, "-", "m"},
		{`[\w-.]`, "-", ","},
	} {
		r, err := Compile(c.pattern)
		require.NoError(t, err, c.pattern)
		assert.True(t, r.Matches(c.yes), c)
		assert.False(t, r.Matches(c.no), c)
		anchored := regexp.MustCompile(r.Anchored())
		assert.True(t, anchored.MatchString(c.yes), c)
		assert.False(t, anchored.MatchString(c.no), c)
	}
}

func TestRefusesWithTheReason(t *testing.T) {
	for pattern, want := range map[string]string{
		`é(?!b)`: "position 2: lookahead", `(?<=a)b`: "lookbehind", `(?>a)`: "atomic group", `a*+`: "possessive",
		`(a)\1`: "position 4: a backreference", `[a-z&&[^b]]`: "intersection", `[a[^b]]`: "negated class", `(?x)a`: "the flag x",
		`(?U)a`: "the flag U", `(?i)é`: "beyond ASCII", `\v`: `\v has no equivalent`, `\p{Greek}`: `"Greek"`,
		`(?P<n>a)`: `"(?" must be followed`, `(?<n>a)(?<n>b)`: `two groups are named "n"`, `a{,2}`: `write \{`, `*a`: "nothing for this quantifier",
		`[b-a]`: "a range must run", `[a`: "never closed", `(a`: "missing closing )", `a)|(b`: "unexpected )", `a\`: "ends with a backslash",
		`a{1001}`: "invalid repeat count", `(\Aa?){2}`: "counts something that can be empty",
		strings.Repeat("[", 200) + "a" + strings.Repeat("]", 200): "nested too deeply", strings.Repeat("a", maxPatternBytes+1): "the limit is",
	} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, want, "%.40s", pattern)
	}
}

func replacer(t require.TestingT, pattern, replacement string) (*Replacer, error) {
	r, err := Compile(pattern)
	require.NoError(t, err, pattern)
	return r.Replacer(replacement)
}

func TestReplaceFirst(t *testing.T) {
	for _, c := range []struct{ pattern, replacement, want string }{
		{`prod\.(.*)`, `$1_copy`, "shop_copy"}, // Go would look for a group named 1_copy
		{`prod\.(.*)`, `$10`, "shop0"},
		{`(?<env>\w+)\..*`, `${env}\$1\\`, `prod$1\`},
		{`(x)?prod`, `[$1]`, "[].shop"},
		{`o`, `$0$0`, "prood.shop"},
		{`.*?`, `x`, "xprod.shop"},
		{`absent`, `x`, "prod.shop"},
	} {
		r, err := replacer(t, c.pattern, c.replacement)
		require.NoError(t, err, c)
		assert.Equal(t, c.want, r.ReplaceFirst("prod.shop"), c)
	}
}

func TestRefusesReplacements(t *testing.T) {
	for _, c := range []struct{ pattern, replacement, want string }{
		{`(a)`, `$2`, "no group 2"},
		{`(a)`, `${n}`, `no group named "n"`},
		{`(a)`, `a$`, `write \$`},
		{`(a)`, `a\`, "ends with a backslash"},
		{`(a*)*`, `x`, "can be empty"},
		{`(?:(a)|b)+`, `$1`, "inside a repeated group"},
	} {
		_, err := replacer(t, c.pattern, c.replacement)
		assert.ErrorContains(t, err, c.want, c)
	}
}

func TestQuotedTextStandsForItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, other := rapid.String().Draw(t, "text"), rapid.String().Draw(t, "other")
		// What Java's Pattern.quote and Matcher.quoteReplacement write.
		pattern := `\Q` + strings.ReplaceAll(text, `\E`, `\E\\E\Q`) + `\E`
		r, err := replacer(t, pattern, strings.NewReplacer(`\`, `\\`, `$`, `\$`).Replace(other))
		require.NoError(t, err)
		assert.Equal(t, other, r.ReplaceFirst(text))
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?<db>\w+)\.([^.]+?)\Q.*\E{1,02}`, `${db}\$$2`, "a.b.*")
	f.Add(`(?i)[a-c[\p{Digit}\x41-]]|\0141$`, `$0`, "B")
	f.Fuzz(func(t *testing.T, pattern, replacement, text string) {
		r, err := Compile(pattern)
		if err != nil {
			return
		}
		if r.Matches(text) {
			require.True(t, r.anywhere.MatchString(text), "what matches whole is found")
		}
		if same, err := r.Replacer("$0"); err == nil {
			require.Equal(t, text, same.ReplaceFirst(text))
		}
		if other, err := r.Replacer(replacement); err == nil && !r.anywhere.MatchString(text) {
			require.Equal(t, text, other.ReplaceFirst(text))
		} else if err == nil {
			other.ReplaceFirst(text)
		}
	})
}
