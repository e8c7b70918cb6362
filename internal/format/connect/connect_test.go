package connect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/jsondoc"
)

func envelope(schema, payload string) []byte {
	return []byte(`{"schema":` + schema + `,"payload":` + payload + `}`)
}

func named(stored, name string) string {
	return `{"type":"` + stored + `","optional":false,"name":"` + name + `","version":1}`
}

const decimal = `{"type":"bytes","optional":false,"name":"org.apache.kafka.connect.data.Decimal","version":1,"parameters":{"connect.decimal.precision":"16","scale":"2"}}`

var roundTrips = []struct{ schema, payload, want string }{
	{decimal, `"/w=="`, `-0.01`},
	{`{"type":"bytes","optional":false,"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"-2"}}`, `"Bw=="`, `700`},
	{named("int32", "org.apache.kafka.connect.data.Date"), `-1`, `"1969-12-31"`},
	{named("int32", "org.apache.kafka.connect.data.Time"), `1`, `"00:00:00.001"`},
	{named("int64", "org.apache.kafka.connect.data.Timestamp"), `1`, `"1970-01-01T00:00:00.001Z"`},
	{named("int32", "io.debezium.time.Date"), `1`, `"1970-01-02"`},
	{named("int32", "io.debezium.time.Time"), `1`, `"00:00:00.001"`},
	{named("int64", "io.debezium.time.MicroTime"), `90000000000`, `90000000000`},
	{named("int64", "io.debezium.time.NanoTime"), `1`, `"00:00:00.000000001"`},
	{named("int64", "io.debezium.time.Timestamp"), `1`, `"1970-01-01T00:00:00.001Z"`},
	{named("int64", "io.debezium.time.MicroTimestamp"), `9223372036825200000`, `"+294247-01-10T04:00:25.2Z"`},
	{named("int64", "io.debezium.time.NanoTimestamp"), `1`, `"1970-01-01T00:00:00.000000001Z"`},
	{named("string", "io.debezium.time.ZonedTimestamp"), `"2020-01-31T10:00:00.1234567Z"`, `"2020-01-31T10:00:00.1234567Z"`},
	{named("string", "io.debezium.data.Json"), `"{}"`, `"{}"`},
	{`{"type":"struct","fields":[{"type":"int32","optional":false,"field":"scale"},{"type":"bytes","optional":false,"field":"value"}],"optional":false,"name":"io.debezium.data.VariableScaleDecimal"}`,
		`{"scale":3,"value":"BdA="}`, `1.488`},
	{`{"type":"double","optional":false}`, `"NaN"`, `"NaN"`},
	{`{"type":"map","keys":{"type":"string","optional":false},"values":{"type":"float","optional":true},"optional":false}`, `{"a":null}`, `{"a":null}`},
	{`{"type":"map","keys":{"type":"int8","optional":false},"values":` + decimal + `,"optional":false}`, `[[1,"IQ=="],[2,"AA=="]]`, `{"1":0.33,"2":0.00}`},
	{`{"type":"array","items":` + named("int32", "io.debezium.time.Date") + `,"optional":false}`, `[0,1]`, `["1970-01-01","1970-01-02"]`},
	{`{"type":"struct","fields":[{"type":"int32","optional":true,"name":"org.apache.kafka.connect.data.Date","version":1,"doc":"When.","default":7,"field":"day"},` +
		`{"type":"int16","optional":false,"name":"my.Count","version":4,"parameters":{"unit":"box"},"default":1,"field":"n"}],"optional":false,"name":"shop.Order","version":2}`,
		`{"day":null,"n":2}`, `{"day":null,"n":2}`},
}

func TestDecodeAndEncodeLoseNothing(t *testing.T) {
	for _, c := range roundTrips {
		doc, s, err := NewDecoder(false).Decode(envelope(c.schema, c.payload))
		require.NoError(t, err, c.schema)
		assert.Equal(t, c.want, string(doc))

		encoder, err := NewEncoder(s)
		require.NoError(t, err)
		again, err := encoder.Encode(doc)
		require.NoError(t, err, c.schema)
		assert.Equal(t, string(envelope(c.schema, c.payload)), string(again))
	}
}

func TestDecodeOtherSpellings(t *testing.T) {
	const pair = `{"type":"struct","fields":[{"field":"a","type":"int32","default":1},{"field":"b","type":"float64","optional":true}]}`
	for _, c := range []struct{ schema, payload, want string }{
		{decimal, `12.50`, `12.50`},
		{named("string", "io.debezium.time.ZonedTimestamp"), `"2020-01-31T11:00:00.50+01:00"`, `"2020-01-31T10:00:00.5Z"`},
		{pair, `{ }`, `{"a":1,"b":null}`},
		{pair, `{"b":1.50, "extra":[1], "a":null}`, `{"b":1.50,"extra":[1],"a":1}`},
		{`null`, `{"any":1}`, `{"any":1}`},
	} {
		doc, _, err := NewDecoder(false).Decode(append([]byte("\ufeff"), envelope(c.schema, c.payload)...))
		require.NoError(t, err, c)
		assert.Equal(t, c.want, string(doc))
	}
}

func TestDecodeRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"\x00\x00\x00\x00\x01":                        "format registry",
		`{"id":1}`:                                    "looks like plain JSON",
		`{"schema":null,"payload":1,"more":2}`:        "looks like plain JSON",
		`{"schema":"SALES","payload":1}`:              "not a Connect schema",
		`{"schema":{"type":"array"},"payload":[]}`:    "a type is missing",
		`{"schema":{"type":"int8"},"payload":128}`:    "not an integer of 8 bits",
		`{"schema":{"type":"string"},"payload":null}`: "not optional",
		`{"schema":{"type":"bytes"},"payload":"?"}`:   "not base64",
		`{"schema":{"type":"map","keys":{"type":"int8"},"values":{"type":"int8"}},"payload":[[1]]}`:                                              "not a key and a value",
		`{"schema":{"type":"struct","fields":[{"field":"a","type":"struct","fields":[{"field":"b","type":"string"}]}]},"payload":{"a":{"b":1}}}`: `field "a.b": expected a string, found a number`,
	} {
		_, _, err := NewDecoder(false).Decode([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestEqualSchemasAreOnePointer(t *testing.T) {
	d := NewDecoder(false)
	_, first, _ := d.Decode(envelope(decimal, `1`))
	_, second, _ := d.Decode(envelope(decimal, `2`))
	require.NotNil(t, first)
	assert.Same(t, first, second)
}

func FuzzDecode(f *testing.F) {
	for _, c := range roundTrips {
		f.Add(envelope(c.schema, c.payload))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		doc, s, err := NewDecoder(true).Decode(text)
		if err != nil {
			return
		}
		require.NoError(t, jsondoc.Validate(doc))
		encoder, err := NewEncoder(s)
		require.NoError(t, err)
		if again, err := encoder.Encode(doc); err == nil {
			_, _, err = NewDecoder(false).Decode(again)
			require.NoError(t, err)
		}
	})
}
