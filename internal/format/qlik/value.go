package qlik

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// appendTyped appends a value that is not null in the payload form of its type.
// It takes Replicate's spellings and the payload form itself, which Avro gives.
func appendTyped(dst []byte, value jsontext.Value, declared *schema.Schema) ([]byte, error) {
	switch kind := declared.Kind; {
	case kind == schema.String && value.Kind() != '"':
		return jsondoc.AppendString(dst, value), nil
	case kind == schema.String:
	case kind.IsTemporal():
		return appendTemporal(dst, value, kind)
	case kind == schema.Decimal, declared.IsVariableDecimal():
		return appendDecimal(dst, value, declared)
	case declared.Is(schema.Int8, schema.Int16, schema.Int32, schema.Int64):
		n, err := parseInteger(value, kind.Bits())
		return strconv.AppendInt(dst, n, 10), err
	case declared.Is(schema.Float32, schema.Float64):
		f, err := strconv.ParseFloat(string(trimmed(value)), kind.Bits())
		if err != nil { // it quotes the value
			return nil, fmt.Errorf("the value is not a number that a %s holds", kind)
		}
		return schema.AppendFloat(dst, f, kind.Bits()), nil
	case kind == schema.Boolean:
		b, err := strconv.ParseBool(string(trimmed(value)))
		if err != nil {
			return nil, errors.New("the value is none of true, false, 1 and 0")
		}
		return strconv.AppendBool(dst, b), nil
	case declared.Is(schema.Bytes, schema.Fixed):
		data, err := hex.AppendDecode(nil, jsondoc.Text(value))
		if err != nil || value.Kind() != '"' {
			return nil, errors.New("the value is not hexadecimal text")
		}
		return schema.AppendBytes(dst, data), nil
	}
	return append(dst, value...), nil
}

func trimmed(value jsontext.Value) []byte { return bytes.TrimSpace(jsondoc.Text(value)) }

func parseInteger(value jsontext.Value, bits int) (int64, error) {
	if n, err := strconv.ParseInt(string(trimmed(value)), 10, bits); err == nil {
		return n, nil
	}
	if value.Kind() == '"' {
		return 0, fmt.Errorf("the text is not an integer of %d bits", bits)
	}
	return schema.ParseInt(value, bits)
}

// appendDecimal keeps every digit. Databases write numbers that JSON does not
// allow, such as .5 and +007.
func appendDecimal(dst []byte, value jsontext.Value, declared *schema.Schema) ([]byte, error) {
	start, text := len(dst), trimmed(value)
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			dst = append(dst, '-')
		}
		text = text[1:]
	}
	whole, rest := cutDigits(text)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	hasDigits := len(whole)+len(fraction) > 0
	if whole = bytes.TrimLeft(whole, "0"); len(whole) == 0 {
		dst = append(dst, '0')
	}
	if dst = append(dst, whole...); len(fraction) > 0 {
		dst = append(append(dst, '.'), fraction...)
	}
	dst = append(dst, rest...) // an exponent, if it is anything valid
	number := dst[start:]
	switch {
	case !hasDigits, len(rest) > 0 && jsondoc.Validate(number) != nil:
		return nil, errors.New("the value is not a decimal number")
	case declared.IsVariableDecimal(), len(rest) == 0 && len(fraction) <= declared.Scale && len(whole) <= declared.Precision-declared.Scale:
		return dst, nil
	}
	_, err := declared.ParseDecimal(number)
	return dst, err
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[:n], text[n:]
}

// isZeroDate reports whether a value is text such as 0000-00-00, 00000000 or spaces.
func isZeroDate(value jsontext.Value) bool {
	return value.Kind() == '"' && len(bytes.TrimLeft(jsondoc.Text(value), "0-:. TZ")) == 0
}

// ZeroDates is what becomes of such a value in a date or a timestamp.
type ZeroDates string

// The values of ZeroDates.
const (
	ZeroDatesFail             ZeroDates = "fail"
	ZeroDatesAsNull           ZeroDates = "as_null"
	ZeroDatesAsNullExceptKeys ZeroDates = "as_null_except_keys"
)

func (z ZeroDates) append(dst []byte, kind schema.Kind, inKey bool) ([]byte, error) {
	switch {
	case z == ZeroDatesFail:
		return nil, errors.New("the date is all zeros or blank, as SAP writes an unset one; set zero_dates: as_null")
	case z == ZeroDatesAsNullExceptKeys && inKey:
		return kind.AppendTemporal(dst, time.Time{}), nil
	}
	return append(dst, "null"...), nil
}

func appendTemporal(dst []byte, value jsontext.Value, kind schema.Kind) ([]byte, error) {
	const compactDate, compactTime = len("20200131"), len("100000") // SAP's own spellings
	timestamp := kind != schema.Date && !kind.IsTimeOfDay()
	if value.Kind() != '"' {
		if micros, err := strconv.ParseInt(string(value), 10, 64); err == nil && timestamp {
			return schema.TimestampMicros.AppendEpoch(dst, micros), nil
		}
		return nil, schema.Expected("a "+string(kind)+" as text", value.Kind())
	}
	var room [48]byte
	text, iso := trimmed(value), room[:0]
	switch digits, rest := cutDigits(text); {
	case len(rest) == 0 && kind.IsTimeOfDay() && len(text) == compactTime:
		iso = append(iso, text[0], text[1], ':', text[2], text[3], ':', text[4], text[5])
	case len(rest) == 0 && !kind.IsTimeOfDay() && len(text) == compactDate:
		iso = append(append(iso, text[:4]...), '-', text[4], text[5], '-', text[6], text[7])
	case len(digits) > len("9999"):
		iso = append(append(iso, '+'), text...)
	default:
		iso = append(iso, text...)
	}
	if timestamp {
		if at := bytes.IndexAny(iso, " T"); at < 0 {
			iso = append(iso, "T00:00:00Z"...)
		} else if iso[at] = 'T'; !bytes.ContainsAny(iso[at:], "Z+-") {
			iso = append(iso, 'Z')
		}
	}
	t, err := kind.ParseTemporal(string(iso))
	// Finer digits than the type's stay in the text, for a sink that can hold them.
	if timestamp {
		kind = schema.TimestampNanos
	} else if kind.IsTimeOfDay() {
		kind = schema.TimeMicros
	}
	return kind.AppendTemporal(dst, t), err
}
