package textfile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// everyWay decodes a file whole, as a stream, and a byte at a time.
func everyWay(file string, check func(text string, err error)) {
	text, err := Decode([]byte(file))
	check(string(text), err)
	for _, source := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
		text, err := io.ReadAll(NewReader(source))
		check(string(text), err)
	}
}

func TestMarkedTextSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The repeats carry it across the library's buffers of 4 KiB.
		want := strings.Repeat(rapid.StringOf(rapid.RuneFrom([]rune("a\r\né€😀\ufffd"))).Draw(t, "text"), rapid.IntRange(1, 500).Draw(t, "repeats"))
		for _, e := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			file, err := e.NewEncoder().String(want)
			require.NoError(t, err)
			everyWay(file, func(text string, err error) {
				require.NoError(t, err)
				require.Equal(t, want, text)
			})
		}
	})
}

func TestAFaultHasItsPosition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines, columns := rapid.IntRange(0, 2000).Draw(t, "lines"), rapid.IntRange(0, 3000).Draw(t, "columns")
		file := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") +
			strings.Repeat("é"+rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"), lines) +
			strings.Repeat(rapid.SampledFrom([]string{"a", "€", "😀"}).Draw(t, "character"), columns) +
			rapid.SampledFrom([]string{"\xe9", "\xe9secret", "\x80", "\xe2\x82", "\xe2\x82\x00", "\xed\xa0\x80", "\x00s\x00e"}).Draw(t, "fault")
		everyWay(file, func(_ string, err error) {
			require.Equal(t, Error{Line: lines + 1, Column: columns + 1}, err)
		})
	})
}

func TestAStreamYieldsWhatPrecedesAFault(t *testing.T) {
	text, err := io.ReadAll(NewReader(strings.NewReader("1\n2\n\xe9\n")))
	assert.Equal(t, "1\n2\n", string(text))
	assert.ErrorAs(t, err, new(Error))
}

func TestAMarkOverridesLatin1(t *testing.T) {
	for file, want := range map[string]string{"\xe9\x80": "é\u0080", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é"} {
		text, err := DecodeLatin1([]byte(file))
		require.NoError(t, err)
		assert.Equal(t, want, string(text))
	}
	_, err := DecodeLatin1([]byte("\ufeff\xe9"))
	assert.ErrorAs(t, err, new(Error))
}
