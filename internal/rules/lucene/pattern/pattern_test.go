package pattern

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var word = rapid.StringOfN(rapid.RuneFrom([]rune("abé")), 0, 6, -1)

// commonRegexp draws from the syntax that Go's dialect and Lucene's share.
func commonRegexp(t *rapid.T, depth int) string {
	atom := rapid.SampledFrom([]string{"a", "b", "é", ".", "[aé]", "[^a]"}).Draw(t, "atom")
	if depth > 0 && rapid.Bool().Draw(t, "nest") {
		atom = "(" + commonRegexp(t, depth-1) + rapid.SampledFrom([]string{"", "|"}).Draw(t, "join") + commonRegexp(t, depth-1) + ")"
	}
	return atom + rapid.SampledFrom([]string{"", "", "?", "*", "+", "{2}", "{1,2}", "{2,}"}).Draw(t, "repeat")
}

func TestRegexpAgainstGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, second := commonRegexp(t, 2), commonRegexp(t, 2)
		plain, err := Regexp(first, strings.ToLower)
		require.NoError(t, err)
		difference, err := Regexp(first+"&~("+second+")", strings.ToLower)
		require.NoError(t, err)
		isFirst, isSecond := regexp.MustCompile("^"+first+"$"), regexp.MustCompile("^"+second+"$")
		for _, w := range rapid.SliceOfN(word, 20, 20).Draw(t, "words") {
			require.Equal(t, isFirst.MatchString(w), plain.Match([]byte(w)), w)
			require.Equal(t, isFirst.MatchString(w) && !isSecond.MatchString(w), difference.Match([]byte(w)), w)
			require.True(t, !isFirst.MatchString(w) || strings.HasPrefix(w, plain.Prefix()), w)
		}
	})
}

func TestIntervals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lo, hi := rapid.IntRange(0, 1200).Draw(t, "lo"), rapid.IntRange(0, 1200).Draw(t, "hi")
		a, err := Regexp(fmt.Sprintf("<%d-%d>", lo, hi), strings.ToLower)
		require.NoError(t, err)
		width := len(strconv.Itoa(lo))
		for n := range 1300 {
			for _, text := range []string{strconv.Itoa(n), "0" + strconv.Itoa(n)} {
				want := min(lo, hi) <= n && n <= max(lo, hi) && (width != len(strconv.Itoa(hi)) || width == len(text))
				if a.Match([]byte(text)) != want {
					t.Fatalf("%s: want %v", text, want)
				}
			}
		}
	})
}

func TestWithinAgainstTheFullTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := []rune(word.Draw(t, "a")), []rune(word.Draw(t, "b"))
		var d [8][8]int
		for i := range len(a) + 1 {
			for j := range len(b) + 1 {
				if d[i][j] = max(i, j); i == 0 || j == 0 {
					continue
				}
				if d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1]); a[i-1] == b[j-1] {
					d[i][j] = min(d[i][j], d[i-1][j-1])
				}
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
		for edits := range 3 {
			require.Equal(t, d[len(a)][len(b)] <= edits, Within([]byte(string(a)), []byte(string(b)), edits))
		}
	})
}

// BenchmarkCompile says what a step is worth in time, which the budget of a rule set rests on.
func BenchmarkCompile(b *testing.B) {
	for _, source := range []string{".*abc.*", "(a|b)*a(a|b){12}", ".*a.{11}x", "[a-z]{1,40}[0-9]{1,40}x", ".*(alpha|beta|gamma|delta).{0,8}x", "~(.*a.{8})&.*b.*"} {
		b.Run(source, func(b *testing.B) {
			steps := 0
			for b.Loop() {
				a, err := Regexp(source, strings.ToLower)
				require.NoError(b, err)
				steps += a.Steps
			}
			b.ReportMetric(float64(steps)/float64(b.N), "steps/op")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
		})
	}
}
