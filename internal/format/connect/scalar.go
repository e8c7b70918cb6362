package connect

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

func appendDecoded(dst []byte, s *schema.Schema, value jsontext.Value) ([]byte, error) {
	switch {
	case s.IsZonedTimestamp():
		if out, ok := schema.AppendInUTC(dst, jsondoc.Text(value)); ok {
			return out, nil
		}
	case s.Kind.IsTemporal():
		count, err := schema.ParseInt(value, stored(s).Bits())
		return s.EpochKind().AppendEpoch(dst, count), err
	case s.Kind == schema.Decimal && value.Kind() == '0': // decimal.format=NUMERIC
		return append(dst, value...), nil
	case s.Kind == schema.Decimal:
		return appendDecimal(dst, value, s.Scale)
	case s.IsVariableDecimal():
		members, err := jsondoc.Members(nil, value)
		if err != nil {
			return nil, err
		}
		scale, err := schema.ParseInt(jsondoc.Find(members, "scale"), 32)
		if err != nil {
			return nil, schema.InField("scale", err)
		}
		return appendDecimal(dst, jsondoc.Find(members, "value"), int(scale))
	}
	return appendPlain(dst, stored(s), value)
}

func appendDecimal(dst []byte, value jsontext.Value, scale int) ([]byte, error) {
	unscaled, err := schema.ParseBytes(value)
	if err != nil {
		return nil, err
	}
	return schema.AppendDecimal(dst, unscaled, scale)
}

func appendEncoded(dst []byte, s *schema.Schema, value jsontext.Value) ([]byte, error) {
	switch {
	case s.Kind == schema.Union:
		return nil, errors.New("a union cannot be written for Connect")
	case s.Kind.IsTemporal() && !s.IsZonedTimestamp():
		count, err := s.EpochKind().ParseCount(value, stored(s).Bits())
		if err == nil && s.Kind == schema.TimeMillis && value.Kind() == '0' && s.Name == "" {
			err = errors.New("the time is outside one day, which Connect's Time cannot hold")
		}
		return strconv.AppendInt(dst, count, 10), err
	case s.Kind == schema.Decimal:
		unscaled, err := s.ParseDecimal(value)
		return schema.AppendBytes(dst, unscaled), err
	case s.IsVariableDecimal():
		unscaled, scale, err := schema.ParseVariableDecimal(value)
		return append(schema.AppendBytes(fmt.Appendf(dst, `{"scale":%d,"value":`, scale), unscaled), '}'), err
	}
	return appendPlain(dst, stored(s), value)
}

// appendPlain checks and copies a value that Connect and nekton spell alike.
func appendPlain(dst []byte, kind schema.Kind, value jsontext.Value) (_ []byte, err error) {
	switch found := value.Kind(); kind {
	case schema.Boolean:
		if found != 't' && found != 'f' {
			err = schema.Expected("a boolean", found)
		}
	case schema.String:
		if found != '"' {
			err = schema.Expected("a string", found)
		}
	case schema.Bytes:
		_, err = schema.ParseBytes(value)
	case schema.Float32, schema.Float64:
		_, err = schema.ParseFloat(value, kind.Bits())
	default:
		n, err := schema.ParseInt(value, kind.Bits())
		return strconv.AppendInt(dst, n, 10), err
	}
	return append(dst, value...), err
}
