package debezium

import (
	"bytes"
	"crypto/md5" //nolint:gosec // Java's name-based UUIDs are made with it
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// DefaultPlaceholder is the default of unavailable.value.placeholder.
const DefaultPlaceholder = "__debezium_unavailable_value"

// Placeholder is what stands for a column that the database did not log, in each
// type that can hold it, as canonical JSON.
type Placeholder []string

// NewPlaceholder reads the setting unavailable.value.placeholder.
func NewPlaceholder(setting string) (Placeholder, error) {
	forms := placeholderForms([]byte(setting))
	digits, isHex := strings.CutPrefix(setting, "hex:")
	if !isHex {
		return forms, nil
	}
	data, err := hex.DecodeString(digits)
	if err != nil || len(data) == 0 {
		return nil, errors.New(`expected pairs of hexadecimal digits after "hex:"`)
	}
	return append(forms, placeholderForms(data)...), nil // only PostgreSQL's connector decodes it
}

func placeholderForms(data []byte) []string {
	text := string(jsondoc.AppendString(nil, string([]rune(string(data))))) // as in Java, a bad byte is U+FFFD
	base64, hstore := string(schema.AppendBytes(nil, data)), "{"+text+":"+text+"}"
	numbers := make([]string, len(data))
	for i, b := range data {
		numbers[i] = strconv.Itoa(int(int8(b)))
	}
	id := md5.Sum(data) //nolint:gosec // as above
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	forms := []string{
		text, base64, "[" + text + "]", "[" + base64 + "]", "[" + strings.Join(numbers, ",") + "]",
		hstore, string(jsondoc.AppendString(nil, hstore)),
		fmt.Sprintf(`["%x-%x-%x-%x-%x"]`, id[:4], id[4:6], id[6:8], id[8:10], id[10:]),
	}
	// A list of dates or times gets the numbers too, which decoding turns into text.
	for _, kind := range []schema.Kind{schema.Date, schema.TimeMillis, schema.TimeMicros, schema.TimestampMillis, schema.TimestampMicros, schema.TimestampNanos} {
		times := make([]string, len(data))
		for i, b := range data {
			times[i] = string(kind.AppendEpoch(nil, int64(int8(b))))
		}
		forms = append(forms, "["+strings.Join(times, ",")+"]")
	}
	return forms
}

// Is reports whether a column's value, which is valid JSON, is the placeholder.
func (p Placeholder) Is(value jsontext.Value) bool {
	const mostGrowth = 64 // of a form, through escapes and indentation
	if len(value) > mostGrowth*len(p[0]) {
		return false
	}
	if bytes.IndexByte(value, '\\') >= 0 || value.Kind() != '"' && bytes.ContainsAny(value, " \t\r\n") {
		value = value.Clone()
		_ = value.Canonicalize() // what it refuses is no placeholder
	}
	return slices.ContainsFunc(p, func(form string) bool { return form == string(value) })
}
