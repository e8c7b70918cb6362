//go:build integration

package connect

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/java/regex"
)

type regexTrial struct {
	Pattern     string   `json:"pattern"`
	Replacement string   `json:"replacement"`
	Texts       []string `json:"texts"`
	// usual marks what people write, which must not be refused.
	usual bool
}

type regexAnswer struct {
	Matches  []bool
	Replaced []string
	Error    string
}

var usualRegexes = [][2]string{
	{`.*`, `x_$0`}, {`(.*)`, `$1_copy`}, {`prod\.(.*)`, `$1`}, {`([^.]+)\.([^.]+)\.([^.]+)`, `$3`}, {`^(.*?)[._-](.*)$`, `$2$1`},
	{`(?<db>\w+)\.(?<rest>.*)`, `${rest}.${db}`}, {`(?i)PROD\..*`, `\$all`}, {`\Qprod.\E(.+)`, `$10`}, {`(.*?)`, `[$1]`},
	{`(\p{Alpha}+)[-_.](\p{Alnum}+).*`, `$2`}, {`(?:\w+\.)*(\w+)`, `$1`}, {`(prod|prod\.shop)(\.\w+)?`, `<$2>`},
	{`[a-zA-Z0-9._-]{1,249}`, `ok`}, {`[\w-.]+-v(\d+)`, `$1`}, {`(\w+\.){2}(.*)`, `$1$2`}, {`(.*)\.(.*)\.(.*)`, `$1_$2_$3`},
}

// The pieces of random patterns, with all that the two dialects read differently.
var (
	pieces = strings.Fields(`a a a b b b A B 1 - - . . _ , : & ] } ( ( ( ) ) ) (?: (?<n> (?i) (?i: (?-i) (?s) (?m) (?U) (?P<p> | | * * + + ? ?
		*? +? ?? *+ {2} {1,2} {0} {02} {1,} {,2} { ^ $ [ [ [^ ] ] ] && a-b A-b [:alpha:] [[:upper:]] [ab] [^a] (a) (a|ab) (b*) (.*)
		\d \D \w \W \s \S \h \H \v \b \B \A \z \Z \Q \E \. \- \\ \[ \] \1 \0141 \141 \x61 \x{62} \u0041 \cA \e
		\p{Lower} \P{Lower} \p{Upper} \P{Upper} \p{Punct} \p{Alpha} \pL \p{Lu} \P{Ll} \p{IsL} \p{P} \p{S} \p{Greek} \p{^Lu}`)
	replacements = []string{`<$0>`, `<$0>`, `<$1>`, `<$1|$2>`, `$10`, `${n}`, `\$1\\`, `$`}
)

func regexTrials() (trials []regexTrial) {
	topics := []string{"prod.shop.orders", "prod.shop", "PROD.x", "shop-orders_2-v12", "a", "a b"}
	for _, usual := range usualRegexes {
		trials = append(trials, regexTrial{usual[0], usual[1], topics, true})
	}
	texts := append(strings.Fields(`a b A B 1 - . _ ] [ & : ^ \ { , aa ab ba bb Ab aB a1 a- -a a.b aab aba abb abab a_b a] a{,2} h`), " ", "a b")
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the patterns must repeat
	for range 20_000 {
		var pattern strings.Builder
		for range 1 + random.IntN(6) {
			pattern.WriteString(pieces[random.IntN(len(pieces))])
		}
		source := pattern.String()
		switch random.IntN(4) {
		case 0:
			source = "[" + source + "]"
		case 1:
			source = "(" + source + ")" + []string{"*", "+", "?", "*?", "{2}", "(.*)"}[random.IntN(6)]
		}
		// A refusal is always safe, so Java need not be asked.
		if _, err := regex.Compile(source); err == nil {
			trials = append(trials, regexTrial{source, replacements[random.IntN(len(replacements))], texts, false})
		}
	}
	return trials
}

func compareRegexes(t *testing.T, trials []regexTrial, answers []regexAnswer) {
	replacing := 0
	for i, trial := range trials {
		pattern, err := regex.Compile(trial.Pattern)
		if !assert.NoError(t, err, trial.Pattern) {
			continue
		}
		if len(answers[i].Matches) == 0 {
			t.Errorf("%s is accepted, but Java says %s", trial.Pattern, answers[i].Error)
			continue
		}
		var matches []bool
		for _, text := range trial.Texts {
			matches = append(matches, pattern.Matches(text))
		}
		if at := firstDifference(matches, answers[i].Matches); at >= 0 {
			t.Errorf("%s matching %q is %v, but not in Java", trial.Pattern, trial.Texts[at], matches[at])
		}

		replacer, err := pattern.Replacer(trial.Replacement)
		switch {
		case err != nil:
			assert.False(t, trial.usual, "%s with %s: %v", trial.Pattern, trial.Replacement, err)
			continue
		case answers[i].Error != "":
			t.Errorf("%s with %s is accepted, but Java says %s", trial.Pattern, trial.Replacement, answers[i].Error)
			continue
		}
		replacing++
		var replaced []string
		for _, text := range trial.Texts {
			replaced = append(replaced, replacer.ReplaceFirst(text))
		}
		if at := firstDifference(replaced, answers[i].Replaced); at >= 0 {
			t.Errorf("%s with %s turns %q into %q, and in Java into %q", trial.Pattern, trial.Replacement, trial.Texts[at], replaced[at], answers[i].Replaced[at])
		}
	}
	t.Logf("compared %d patterns, %d of them with a replacement", len(trials), replacing)
	assert.Greater(t, replacing, 2000, "too much is refused for the comparison to say anything")
}

func firstDifference[T comparable](ours, java []T) int {
	if slices.Equal(ours, java) {
		return -1
	}
	at := 0
	for ours[at] == java[at] {
		at++
	}
	return at
}
