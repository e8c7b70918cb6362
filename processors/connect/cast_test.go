package connect

import (
	"encoding/json"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCastFollowsJava(t *testing.T) {
	for _, c := range []struct{ in, from, to, want string }{
		{`300`, "", "int8", `44`},
		{`9007199254740993`, "", "string", `"9007199254740993"`},
		{`-1.9`, "", "int32", `-1`},
		{`1e300`, "", "int64", `9223372036854775807`},
		{`1e300`, "", "int16", `-1`},
		{`1e300`, "", "float32", `"Infinity"`},
		{`1e7`, "", "string", `"1.0E7"`},
		{`0.5`, "", "boolean", `false`},
		{`true`, "", "float64", `1.0`},
		{`"+7"`, "", "int8", `7`},
		{`" .5f"`, "", "float64", `0.5`},
		{`"TRUE"`, "", "boolean", `true`},
		{`"yes"`, "", "boolean", `false`},
		{`null`, "", "int8", `null`},
		{`"NaN"`, `"float64"`, "int32", `0`},
		{`120.50`, `"decimal","scale":2`, "string", `"120.50"`},
		{`0.0000000012`, `"decimal","scale":10`, "string", `"1.2E-9"`},
		{`12345678901234567890.10`, `"any","name":"io.debezium.data.VariableScaleDecimal"`, "string", `"12345678901234567890.10"`},
		{`"2020-01-31"`, `"date"`, "int32", `18292`},
		{`"2020-01-31T10:00:00Z"`, `"timestamp_millis"`, "string", `"2020-01-31T10:00:00.000Z"`},
		{`"2020-01-31T10:00:00Z"`, `"timestamp_micros"`, "string", `"1580464800000000"`},
		{`"2020-01-31T10:00:00Z"`, `"timestamp_millis","name":"io.debezium.time.Timestamp"`, "string", `"1580464800000"`},
		{`"2020-01-31T10:00:00Z"`, `"timestamp_micros","name":"io.debezium.time.ZonedTimestamp"`, "string", `"2020-01-31T10:00:00Z"`},
		{`"00:00:00.000000001"`, `"time_micros","name":"io.debezium.time.NanoTime"`, "int64", `1`},
		{`"12"`, `"date"`, "int8", `12`}, // the schema is stale
	} {
		types, wantTypes := "", partial(field("v", c.to, optional))
		if c.from != "" {
			types, wantTypes = recordOf(`{"field":"v","type":`+c.from+`}`), recordOf(field("v", c.to))
		}
		checkChanges(t, change{`cast: {spec: ["v:` + c.to + `"]}`, `{"v":` + c.in + `}`, types, `{"v":` + c.want + `}`, wantTypes})
	}
}

func TestCastWhole(t *testing.T) {
	checkChanges(t,
		change{`cast: {spec: [INT32]}`, `"7"`, "", `7`, `{"type":"int32","optional":true}`},
		change{`cast: {spec: [int64], read_as: string}`, `007`, "", `7`, `{"type":"int64","optional":true}`},
		change{`cast: {spec: [string]}`, `7`, `{"type":"int8","default":1}`, `"7"`, `{"type":"string","default":"1"}`},
		change{`cast: {spec: [string]}`, "", "", "", ""},
	)
}

func TestPrintedFloatsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := math.Float64frombits(rapid.Uint64().Draw(t, "bits"))
		n, ok := parseFloat(formatFloat(f, 64))
		require.True(t, ok)
		assert.Equal(t, strconv.FormatFloat(f, 'g', -1, 64), strconv.FormatFloat(n.float(64), 'g', -1, 64))
	})
}

func FuzzCastText(f *testing.F) {
	for _, text := range []string{"+007", "-.5e3d", "1.", "-Infinity", "0x1p3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, target := range castTargets[:len(castTargets)-1] { // text is not parsed to stay a string
			if value, err := cast(target).parse(text); err == nil {
				require.True(t, json.Valid(value), "%s as %s", value, target)
			}
		}
	})
}

func TestTimestampConverter(t *testing.T) {
	for _, c := range []struct{ settings, in, want, kind string }{
		{`target_type: Timestamp`, `1580464800123`, `"2020-01-31T10:00:00.123Z"`, "timestamp_millis"},
		{`target_type: Date, format: yyyy-MM-dd`, `"2020-01-31 and more"`, `"2020-01-31"`, "date"},
		{`target_type: string, format: "HH:mm", unix_precision: seconds`, `1580464800`, `"10:00"`, "string"},
		{`target_type: unix, unix_precision: microseconds`, `-1999`, `-1000`, "int64"},
		{`target_type: unix, unix_precision: seconds`, `"1969-12-31 23:59:58.5"`, `-1`, "int64"},
	} {
		checkChanges(t,
			change{`timestamp_converter: {field: v, ` + c.settings + `}`, `{"v":` + c.in + `}`, "", `{"v":` + c.want + `}`, partial(field("v", c.kind, optional))},
			change{`timestamp_converter: {` + c.settings + `}`, c.in, "", c.want, `{"type":"` + c.kind + `","optional":true}`},
		)
	}
}
