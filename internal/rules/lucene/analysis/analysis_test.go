package analysis

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStandard(t *testing.T) {
	for text, want := range map[string]string{
		"O'Brien user_id a.b a:b 1,000.5": "o'brien user_id a.b a:b 1,000.5",
		"e-mail ann@x.org a/b 10:30 end.": "e mail ann x.org a b 10 30 end",
		"Café STRAßE Øl ＡＢ１ İ":            "cafe strasse ol ab1 i",
		"東京へ カタカナ 한국어 ภาษาไทย":            "東 京 へ カタカナ 한국어 ภาษาไทย",
		"__ _a_ 😀 1\u202f000":             "_a_ 1 000",
		strings.Repeat("x", 256):          strings.Repeat("x", 255) + " x",
		strings.Repeat("x", 254) + ".y":   strings.Repeat("x", 254) + " y",
		strings.Repeat("\U0001d49c", 128): strings.Repeat("\U0001d49c", 127) + " \U0001d49c",
	} {
		assert.Equal(t, strings.Fields(want), Standard.Split(text))
	}
}
