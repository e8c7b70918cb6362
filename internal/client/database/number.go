package database

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

var errNoNumber = errors.New("expected a number, or text that is one")

func (c *Column) encodeInteger(value jsontext.Value) ([]byte, error) {
	if value[0] == 't' || value[0] == 'f' {
		return encodeBoolean(value)
	}
	text, _, scale, err := plainNumber(jsondoc.Text(value))
	switch {
	case err != nil:
		return nil, err
	case scale > 0:
		return nil, errors.New("the number is not whole")
	case c.unsigned:
		_, err = strconv.ParseUint(string(text), 10, c.size)
	default:
		_, err = strconv.ParseInt(string(text), 10, c.size)
	}
	if err != nil {
		return nil, errors.New("the number is out of range")
	}
	return text, nil
}

// encodeDecimal refuses what either server would round without a word.
func (c *Column) encodeDecimal(value jsontext.Value) ([]byte, error) {
	given := jsondoc.Text(value)
	text, whole, scale, err := plainNumber(given)
	switch {
	case err != nil && c.driver == Postgres && isNotFinite(given):
		return given, nil
	case err != nil:
		return nil, err
	case c.size == 0:
		return given, nil // the column keeps its trailing zeros
	case scale > max(c.scale, 0):
		return nil, fmt.Errorf("the number has more than %d decimal places, and would be rounded", c.scale)
	case whole > max(c.size-c.scale, 0):
		return nil, errors.New("the number is out of range")
	}
	return text, nil
}

func (c *Column) encodeFloat(value jsontext.Value) ([]byte, error) {
	text := jsondoc.Text(value)
	if isNotFinite(text) {
		if c.driver == MySQL {
			return nil, errors.New("MySQL cannot store NaN or an infinity")
		}
		return text, nil
	}
	if _, err := strconv.ParseFloat(string(text), c.size); err != nil {
		return nil, errors.New("expected a number within the type's range")
	}
	return text, nil
}

// AppendKey appends text that is equal for values that the column holds equal,
// unless it is Collated.
func (c *Column) AppendKey(dst, data []byte) []byte {
	if c.class == classDecimal || c.class == classFloat {
		if text, _, _, err := plainNumber(data); err == nil {
			data = text
		}
	}
	return append(append(strconv.AppendInt(dst, int64(len(data)), 10), ':'), data...)
}

func isNotFinite(text []byte) bool {
	return string(text) == "NaN" || string(text) == "Infinity" || string(text) == "-Infinity"
}

// plainNumber returns a number with no exponent and no needless zeros, and how many
// digits it has before and after the point.
func plainNumber(given []byte) (text []byte, whole, scale int, err error) {
	rest, negative := bytes.CutPrefix(given, []byte("-"))
	if !negative {
		rest = bytes.TrimPrefix(rest, []byte("+"))
	}
	before, rest := cutDigits(rest)
	var after []byte
	if len(rest) > 0 && rest[0] == '.' {
		after, rest = cutDigits(rest[1:])
	}
	if len(before)+len(after) == 0 {
		return nil, 0, 0, errNoNumber
	}
	if len(rest) > 0 {
		exponent, err := strconv.Atoi(string(rest[1:]))
		if rest[0]|0x20 != 'e' || err != nil || exponent > schema.MaxDecimalDigits || exponent < -schema.MaxDecimalDigits {
			return nil, 0, 0, errNoNumber
		}
		digits := bytes.Join([][]byte{bytes.Repeat(zero, max(-exponent, 0)), before, after, bytes.Repeat(zero, max(exponent, 0))}, nil)
		point := len(before) + max(exponent, 0)
		before, after = digits[:point], digits[point:]
	} else if len(before) > 0 && before[0] != '0' && given[0] != '+' { // the usual case needs no copy
		whole, scale = len(before), len(bytes.TrimRight(after, "0"))
		end := whole + scale + min(scale, 1)
		if negative {
			end++
		}
		return given[:end], whole, scale, nil
	}
	before, after = bytes.TrimLeft(before, "0"), bytes.TrimRight(after, "0")
	if negative && len(before)+len(after) > 0 {
		text = append(text, '-')
	}
	if text = append(text, before...); len(before) == 0 {
		text = append(text, '0')
	}
	if len(after) > 0 {
		text = append(append(text, '.'), after...)
	}
	return text, len(before), len(after), nil
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[:n], text[n:]
}
