package convert

import (
	"slices"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func oneTransform(class, options string) string {
	return "transforms=x\n" + prefixed("transforms.x.", "type="+class+"\n"+options)
}

func TestEachTransform(t *testing.T) {
	cases := []struct{ class, options, want string }{
		{stock + "InsertField$Key", "topic.field=a!\npartition.field=b\noffset.field=c\ntimestamp.field=d\nstatic.field=e\nstatic.value=${f} #'\"\\\\\\n.",
			`connect_insert_field: {part: key, topic_field: a!, partition_field: b, offset_field: c, timestamp_field: d, static_field: e, static_value: "${f} #'\"\\\n."}`},
		{stock + "ReplaceField$Value", "blacklist=a, b\nwhitelist=old\ninclude=c\nrenames=c : d,e:f", "connect_replace_field: {exclude: [a, b], include: [c], renames: ['c:d', 'e:f']}"},
		{stock + "MaskField$$Value", "fields=a\nreplacement=0\nreplace.null.with.default=False", "connect_mask_field: {fields: [a], replacement: '0', replace_null_with_default: false}"},
		{stock + "Cast$Key", "spec=INT32", "connect_cast: {part: key, spec: [INT32], read_as: string}"},
		{stock + "Flatten$Value", "delimiter=", "connect_flatten: {delimiter: ''}"},
		{stock + "ExtractField$Value", "field=a.b\nfield.syntax.version=v2", "connect_extract_field: {field: a.b, field_syntax_version: V2}"},
		{stock + "HoistField$Value", "field=null", "connect_hoist_field: {field: 'null', read_as: json}"},
		{stock + "ValueToKey", "fields=a,b", "connect_value_to_key: {fields: [a, b]}"},
		{stock + "TimestampConverter$Value", "target.type=STRING\nformat=yyyy\nunix.precision=Seconds",
			"connect_timestamp_converter: {target_type: string, format: yyyy, unix_precision: seconds, read_as: json}"},
		{stock + "RegexRouter", "regex=(?<rest>.*)\nreplacement=${rest}", "connect_regex_router: {regex: '(?<rest>.*)', replacement: '${rest}'}"},
		{stock + "TimestampRouter", "topic.format=${topic}-${timestamp}\ntimestamp.format=yyyy", "connect_timestamp_router: {topic_format: '${topic}-${timestamp}', timestamp_format: yyyy}"},
		{stock + "InsertHeader", "header=h\nvalue.literal=1", "connect_insert_header: {header: h, value_literal: '1'}"},
		{stock + "DropHeaders", "headers=a,b", "connect_drop_headers: {headers: [a, b]}"},
		{stock + "HeaderFrom$Value", "fields=a\nheaders=b\noperation=MOVE", "connect_header_from: {fields: [a], headers: [b], operation: move}"},
		{stock + "SetSchemaMetadata$Value", "schema.name=a.B\nschema.version=2", "connect_set_schema_metadata: {schema_name: a.B, schema_version: 2, read_as: json}"},
		{stock + "Filter", "predicate=p\nnegate=true", "connect_filter: {predicate: {type: has_header_key, name: h}, negate: true}"},
		{debezium + "ExtractNewRecordState", "delete.handling.mode=Rewrite\ndrop.tombstones=false\nadd.fields=op,source.ts_ms:at\nadd.fields.prefix=",
			"connect_extract_new_record_state: {delete_handling_mode: rewrite, drop_tombstones: false, add_fields: [op, 'source.ts_ms:at'], add_fields_prefix: '', compat: true}"},
		{debezium + "UnwrapFromEnvelope", "delete.tombstone.handling.mode=drop", "connect_extract_new_record_state: {delete_tombstone_handling_mode: drop, compat: true}"},
		{debezium + "ByLogicalTableRouter", "topic.regex=(.*)_.\ntopic.replacement=$1\nkey.enforce.uniqueness=false\nlogical.table.cache.size=9",
			"connect_logical_table_router: {topic_regex: '(.*)_.', topic_replacement: $1, key_enforce_uniqueness: false}"},
		{debezium + "ToLogicalTopicRouter", "topic.regex=a\ntopic.replacement=b", "connect_logical_table_router: {topic_regex: a, topic_replacement: b, key_field_name: __dbz__sourceIdentifier}"},
		{confluent + "Filter$Value", "filter.condition=$[?(@.a in ['x'])]\nfilter.type=Include\nmissing.or.null.behavior=exclude",
			`connect_jsonpath_filter: {filter_condition: "$[?(@.a in ['x'])]", filter_type: include, missing_or_null_behavior: exclude}`},
		{confluent + "TombstoneHandler", "behavior=fail", "connect_tombstone_handler: {behavior: fail}"},
		{qlik + "ExtractNewRecordState", "delete.mode=SOFT\nadd.headers=operation\npredicate=q",
			"connect_when: {predicate: {type: topic_name_matches, pattern: 'a\\d'}, processors: [qlik_extract_new_record_state: {delete_mode: soft, add_headers: [operation]}]}"},
		{qlik + "ReplicateTimestampConverter$Value", "field=at\ntarget.type=unix", "qlik_timestamp_converter: {fields: [at], target_type: unix, compat: true}"},
	}
	const predicates = "predicates=p, q\npredicates.p.type=HasHeaderKey\npredicates.p.name=h\npredicates.q.type=" + stock + "predicates.TopicNameMatches\npredicates.q.pattern=a\\\\d\n"
	require.Len(t, cases, len(transformClasses))
	for _, c := range cases {
		t.Run(c.class, example{config: ably + predicates + oneTransform(c.class, c.options), want: map[string]string{"pipeline.processors": "[" + c.want + "]"}}.check)
	}
}

// A field that a processor gains must get a key too.
func TestEveryFieldOfAProcessorHasItsKey(t *testing.T) {
	derived := []string{
		"part", "read_as", "compat", "predicate", "negate", "count_milliseconds",
		"on_unavailable", "unavailable_value", "key_changes", "primary_keys", "uncaptured",
	}
	for _, class := range transformClasses {
		var fields, keys []string
		for _, name := range fieldNames(t, class.processor) {
			if !slices.Contains(derived, name) {
				fields = append(fields, name)
			}
		}
		for _, option := range class.options {
			keys = append(keys, strings.ReplaceAll(option.keys[0], ".", "_"))
		}
		if class.processor == "qlik_timestamp_converter" {
			keys[0] = "fields"
		}
		assert.ElementsMatch(t, fields, keys, class.class)
	}
}

func fieldNames(t *testing.T, processor string) (names []string) {
	view, ok := service.GlobalEnvironment().GetProcessorConfig(processor)
	require.True(t, ok)
	data, err := view.TemplateData()
	require.NoError(t, err)
	for _, f := range data.Fields {
		if !strings.Contains(f.FullName, ".") {
			names = append(names, f.FullName)
		}
	}
	return names
}

func TestChains(t *testing.T) {
	checkAll(t, map[string]example{
		"a key made from the value is JSON": {
			config: ably + "channel=#{key.id}\ntransforms=a,b\ntransforms.a.type=ValueToKey\ntransforms.a.fields=id\ntransforms.b.type=HoistField$Key\ntransforms.b.field=id",
			want:   map[string]string{"pipeline.processors.1.connect_hoist_field.read_as": "json", "output.ably.key_format": "json"}},
		"a key that a transform reads is decoded": {config: ems + "key.converter=JsonConverter\n" + oneTransform("HeaderFrom$Key", "fields=a\nheaders=a\noperation=copy"),
			want: map[string]string{decoded + ".part": "key"}},
		"events with a schema are unwrapped": {config: ably + avro + oneTransform(debezium+"ExtractNewRecordState", "add.fields="),
			report: []string{"Older versions drop it"}, want: map[string]string{"pipeline.processors.1": "connect_extract_new_record_state: {}"}},
		"what is not listed does nothing": {config: ably + "transforms.old.type=com.example.Old\npredicates=p\npredicates.p.type=com.example.P",
			report: []string{"transforms.old.type: the transform is not listed", "predicates.p.type: no transform uses"}, want: map[string]string{"pipeline": "~"}},
		"a filter of everything": {config: ably + oneTransform("Filter", "negate=false"), report: []string{"drops every record"}, warns: true},
	})
}
