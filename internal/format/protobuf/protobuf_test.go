package protobuf

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

const preamble = `syntax = "proto3";
	import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
	import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto"; import "google/protobuf/any.proto";
	import "google/type/date.proto"; import "google/type/timeofday.proto"; import "google/type/money.proto"; import "google/type/latlng.proto";
	import "confluent/meta.proto"; import "confluent/type/decimal.proto";
	enum E { A = 0; B = 1; }`

func parse(t testing.TB, fields string) *File {
	file, err := Parse(preamble+"message M {"+fields+"}", nil)
	require.NoError(t, err)
	return file
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		field, text, want string
		kind              schema.Kind
	}{
		{"int64", "v: 9007199254740993", `9007199254740993`, schema.Int64},
		{"uint64", "v: 18446744073709551615", `18446744073709551615`, schema.Decimal},
		{"sint32", "", `0`, schema.Int32},
		{"optional string", "", `null`, schema.String},
		{"float", "v: -inf", `"-Infinity"`, schema.Float32},
		{"bytes", `v: "\377"`, `"/w=="`, schema.Bytes},
		{"E", "v: B", `"B"`, schema.Enum},
		{"E", "v: 7", `7`, schema.Enum},
		{"repeated bool", "v: [true, false]", `[true,false]`, schema.Array},
		{"map<int32, string>", `v: {key: 2 value: "b"} v: {key: 1}`, `{"1":"","2":"b"}`, schema.Map},
		{"M", "v: {v: {}}", `{"v":{"v":null}}`, schema.Record},
		{"google.protobuf.Timestamp", "v: {seconds: -1 nanos: 5}", `"1969-12-31T23:59:59.000000005Z"`, schema.TimestampNanos},
		{"google.protobuf.Duration", "v: {seconds: 1 nanos: 500000000}", `"1.500s"`, schema.String},
		{"google.protobuf.Int64Value", "v: {}", `0`, schema.Int64},
		{"google.protobuf.StringValue", "", `null`, schema.String},
		{"google.protobuf.Struct", `v: {fields: {key: "a" value: {bool_value: true}} fields: {key: "b" value: {null_value: 0}}}`, `{"a":true,"b":null}`, schema.Any},
		{"google.protobuf.Any", `v: {type_url: "t" value: "x"}`, `{"type_url":"t","value":"eA=="}`, schema.Record},
		{"google.type.Date", "v: {year: 2020 month: 1 day: 31}", `"2020-01-31"`, schema.Date},
		{"google.type.Date", "v: {month: 1 day: 31}", `{"year":0,"month":1,"day":31}`, schema.Date},
		{"google.type.TimeOfDay", "v: {hours: 10 nanos: 1000}", `"10:00:00.000001"`, schema.TimeMicros},
		{"confluent.type.Decimal", `v: {value: "\377" scale: 2}`, `-0.01`, schema.Any},
	} {
		file := parse(t, c.field+` v = 1 [(confluent.field_meta) = {params: [{key: "k", value: "v"}]}];`)
		message := dynamicpb.NewMessage(file.descriptor.Messages().Get(0))
		require.NoError(t, prototext.Unmarshal([]byte(c.text), message))
		data, err := proto.Marshal(message)
		require.NoError(t, err)

		doc, s, err := file.Decode([]int{0}, data)
		require.NoError(t, err, c)
		assert.Equal(t, `{"v":`+c.want+`}`, string(doc))
		assert.Equal(t, c.kind, s.Field("v").Kind, c)
	}
}

func TestLimits(t *testing.T) {
	file := parse(t, "repeated M v = 1; string s = 2;")
	nested := func(depth int) (data []byte) {
		for range depth - 1 {
			data = protowire.AppendBytes([]byte{0x0a}, data)
		}
		return data
	}
	doc, _, err := file.Decode([]int{0}, nested(MaxDepth))
	require.NoError(t, err)
	assert.NoError(t, jsondoc.Validate(doc))

	for want, data := range map[string][]byte{"nested deeper than the limit of 256": nested(MaxDepth + 1), "cut off": protowire.AppendVarint([]byte{0x12}, 1<<40)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := file.Decode([]int{0}, data)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, want)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20))
	}
}

func TestAMapKeyOfTwoWireTypesIsAnError(t *testing.T) {
	_, _, err := parse(t, "map<string, M> m = 1;").Decode([]int{0}, []byte("\x0a\x05\x0a\x01k\x08\x01"))
	assert.ErrorContains(t, err, "not of type M")
}

func TestImportsComeFromReferencesAlone(t *testing.T) {
	_, err := Parse(`syntax = "proto3"; import "builtin/confluent/meta.proto"; message M { confluent.Meta m = 1; }`, nil)
	assert.ErrorContains(t, err, "not among the schema's references")
}

func TestGooglesCommonTypesNeedNoReference(t *testing.T) {
	text := `syntax = "proto3"; message M { google.type.Interval open = 1; google.type.DayOfWeek day = 2; }`
	for name := range strings.FieldsSeq("calendar_period color date datetime dayofweek decimal expr fraction interval latlng money month phone_number postal_address quaternion timeofday") {
		text += `import "google/type/` + name + `.proto";`
	}
	file, err := Parse(text, nil)
	require.NoError(t, err)
	doc, _, err := file.Decode([]int{0}, []byte("\x0a\x04\x0a\x02\x08\x01\x10\x07"))
	require.NoError(t, err)
	assert.Equal(t, `{"open":{"start_time":"1970-01-01T00:00:01Z","end_time":null},"day":"SUNDAY"}`, string(doc))
}

func TestConnectsTypesAreReadFromOptions(t *testing.T) {
	file, err := Parse(`syntax = "proto3"; import "confluent/type/decimal.proto";
		message M {
			confluent.type.Decimal total = 1 [(confluent.field_meta) = {params: [{key: "scale", value: "2"}, {key: "precision", value: "8"}]}];
			int32 lines = 2 [(confluent.field_meta) = {params: [{key: "connect.type", value: "int16"}]}];
			int32 other = 3 [(confluent.field_meta).tags = "PII"];
		} // no line end`, nil)
	require.NoError(t, err)
	doc, s, err := file.Decode([]int{0}, []byte("\x0a\x05\x0a\x01\x21\x18\x02"))
	require.NoError(t, err)
	assert.Equal(t, `{"total":0.33,"lines":0,"other":0}`, string(doc))
	types, err := s.MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"record","name":"M","fields":[{"field":"total","type":"decimal","precision":8,"scale":2,"optional":true},
		{"field":"lines","type":"int16"},{"field":"other","type":"int32"}]}`, string(types))
}

func FuzzDecode(f *testing.F) {
	file := parse(f, `map<string, M> m = 1; google.protobuf.Timestamp t = 2; confluent.type.Decimal d = 3;
		google.protobuf.Value v = 4; google.type.Date day = 5; repeated double r = 6; oneof o { E e = 7; string s = 8; }`)
	f.Add([]byte("\x0a\x05\x0a\x01k\x12\x00\x12\x02\x08\x01\x1a\x03\x0a\x01\x01\x22\x02\x20\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if doc, _, err := file.Decode([]int{0}, data); err == nil {
			require.NoError(t, jsondoc.Validate(doc))
		}
	})
}
