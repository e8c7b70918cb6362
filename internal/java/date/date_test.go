package date

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func compile(t require.TestingT, source string) *Pattern {
	p, err := Compile(source)
	require.NoError(t, err)
	return p
}

// The answers in dates.jsonl come from JDK 17's SimpleDateFormat.
func TestAgreesWithJava(t *testing.T) {
	lines, err := os.ReadFile("testdata/dates.jsonl")
	require.NoError(t, err)
	require.Equal(t, 314, bytes.Count(lines, []byte("\n")))
	for line := range bytes.Lines(lines) {
		var v struct {
			Op, Pattern, Text string
			Micros            int64
			Error             bool
		}
		require.NoError(t, json.Unmarshal(line, &v))
		p := compile(t, v.Pattern)
		if v.Op == "format" {
			assert.Equal(t, v.Text, string(p.Append(nil, time.UnixMicro(v.Micros))), "%s", line)
			continue
		}
		for _, parse := range []func(string) (time.Time, error){p.Parse, p.ParsePrefix} {
			got, err := parse(v.Text)
			if v.Error {
				assert.Error(t, err, "%s", line)
			} else if assert.NoError(t, err, "%s", line) {
				assert.Equal(t, v.Micros, got.UnixMicro(), "%s", line)
			}
		}
	}
}

func TestCompileNamesThePosition(t *testing.T) {
	for source, want := range map[string]string{
		"yyyy-MM-ddTHH": `'T' at position 11 is not a pattern letter`,
		"é yyyy b":      `'b' at position 8`,
		"yyyy 'at HH":   "the quote at position 6 is never closed",
		"HH XXXX":       "the run of X at position 4 is too long",
	} {
		_, err := Compile(source)
		assert.ErrorContains(t, err, want)
	}
}

func TestParse(t *testing.T) {
	thisYear := time.Now().Year()
	for _, c := range []struct{ pattern, text, want string }{
		{"ss.SSSSSS", "01.123456", "1970-01-01T00:00:01.123456Z"},
		{"ss.SSS", "01.123456789123", "1970-01-01T00:00:01.123456789Z"},
		{"ss.SSS", "01.5", "1970-01-01T00:00:01.5Z"},
		{"yyyy-MM-dd", "0001-01-01 \r\n", "0001-01-01T00:00:00Z"},
		{"yyyy G", "0001 BC", "0000-01-01T00:00:00Z"},
		{"YYYY-MM-dd", "2024-12-30", "2024-12-30T00:00:00Z"},
		{"ddMMMyyyy", "5Jan2020", "2020-01-05T00:00:00Z"},
		{"HH:mm a", "13:00 AM", "1970-01-01T13:00:00Z"},
		{"HH z", "12 CEST", "1970-01-01T10:00:00Z"},
		{"yy", fmt.Sprintf("%02d", (thisYear+19)%100), fmt.Sprint(thisYear+19, "-01-01T00:00:00Z")},
		{"yy", fmt.Sprintf("%02d", (thisYear+21)%100), fmt.Sprint(thisYear-79, "-01-01T00:00:00Z")},
	} {
		got, err := compile(t, c.pattern).Parse(c.text)
		require.NoError(t, err, c)
		assert.Equal(t, c.want, got.Format(time.RFC3339Nano), c)
	}
}

func TestNothingRollsOver(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"yyyy-MM-dd", "2020-02-31", "there is no such day in the calendar"},
		{"yyyy-MM-dd", "2020-13-01", "expected MM (1 to 12) at position 6"},
		{"yyyy-MM-dd", "2020-01-01 10:00:00", "more text follows the pattern's end, at position 11"},
		{"yyyy-DDD", "2023-366", "there is no such day in the calendar"},
		{"YYYY-ww", "2023-53", "there is no such day in the calendar"},
		{"HH:mm", "24:00", "expected HH (0 to 23) at position 1"},
		{"hh:mm", "13:00", "expected hh (1 to 12) at position 1"},
		{"yyyy", "18446744073709553636", "expected yyyy (0 to 999999) at position 1"},
	} {
		_, err := compile(t, c.pattern).Parse(c.text)
		assert.EqualError(t, err, c.want, c)
	}
}

func TestParseUndoesAppend(t *testing.T) {
	days := []string{"yyyy-MM-dd", "yyyyMMdd", "G yyyy D", "YYYY ww u", "yyyy MMM W EEE", "yyyy LLLL F EEEE"}
	times := []string{"HHmmssSSSSSSSSS", "h:m:s.SSSSSSSSSSS a XXX", "kk''mm''ss,SSSSSSSSS Z", "a K m s SSSSSSSSS zzzz"}
	rapid.Check(t, func(t *rapid.T) {
		p := compile(t, rapid.SampledFrom(days).Draw(t, "day")+"'T'"+rapid.SampledFrom(times).Draw(t, "time"))
		want := time.Unix(rapid.Int64Range(-62135596800, 253402300799).Draw(t, "s"), rapid.Int64Range(0, 1e9-1).Draw(t, "ns")).UTC()
		got, err := p.Parse(string(p.Append(nil, want)))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})
}

func FuzzParse(f *testing.F) {
	f.Add("EEE, dd MMM yyyy HH:mm:ss.SSS z", "Sun, 31 Dec 2023 11:44:18.120 GMT+05:30")
	f.Add("YYYY-'W'ww-uXXX", "2022-W01-7+01:00")
	f.Fuzz(func(t *testing.T, source, text string) {
		p, err := Compile(source)
		if err != nil {
			return
		}
		if whole, err := p.Parse(text); err == nil {
			prefix, err := p.ParsePrefix(text + "\x00")
			require.NoError(t, err)
			assert.Equal(t, p.Append(nil, whole), p.Append(nil, prefix))
		}
	})
}
