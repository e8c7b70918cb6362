package contract

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func init() {
	// As in Connect, four transforms fail on a tombstone or wrap it unless told to let it pass.
	const exceptTombstones = `predicate: {type: record_is_tombstone}, negate: true`
	event := func(n int) *service.Message {
		return plugintest.Message(fmt.Sprintf(`{"id":%d,"op":"c","after":{"id":%[1]d}}`, n), record.MetaSchema, `{"type":"record","partial":true}`)
	}
	for _, c := range []processorCase{
		{name: "connect_cast", config: static(`{spec: ["id:string"]}`)},
		{name: "connect_drop_headers", config: static(`{headers: [other]}`), ignoresPayload: true},
		{name: "connect_extract_field", config: static(`{field: after}`)},
		{name: "connect_extract_new_record_state", config: static(`{add_fields: [op], add_headers: [op]}`), dropsTombstones: true},
		{name: "connect_filter", config: static(`{predicate: {type: record_is_tombstone}}`), ignoresPayload: true, dropsTombstones: true},
		{name: "connect_flatten", config: static(`{}`)},
		{name: "connect_header_from", config: static(`{fields: [id], headers: [id], operation: move, ` + exceptTombstones + `}`)},
		{name: "connect_hoist_field", config: static(`{field: row, ` + exceptTombstones + `}`)},
		{name: "connect_insert_field", config: static(`{offset_field: offset}`)},
		{name: "connect_insert_header", config: static(`{header: app, value_literal: shop}`), ignoresPayload: true},
		{name: "connect_jsonpath_filter", config: static(`{filter_condition: "$[?(@.id >= 0)]", filter_type: include, ` + exceptTombstones + `}`)},
		{name: "connect_logical_table_router", config: static(`{topic_regex: "s(.*)", topic_replacement: $1, key_enforce_uniqueness: false}`), ignoresPayload: true},
		{name: "connect_mask_field", config: static(`{fields: [op], ` + exceptTombstones + `}`)},
		{name: "connect_regex_router", config: static(`{regex: "s(.*)", replacement: $1}`), ignoresPayload: true},
		{name: "connect_replace_field", config: static(`{renames: ["id:number"]}`)},
		{name: "connect_set_schema_metadata", config: static(`{schema_name: Row}`)},
		{name: "connect_timestamp_converter", config: static(`{field: id, target_type: Timestamp}`)},
		{name: "connect_timestamp_router", config: static(`{}`), ignoresPayload: true},
		{name: "connect_tombstone_handler", config: static(`{}`), ignoresPayload: true, dropsTombstones: true},
		{name: "connect_value_to_key", config: static(`{fields: [id], ` + exceptTombstones + `}`)},
		{name: "connect_when", config: static(`{processors: [{connect_flatten: {}}], ` + exceptTombstones + `}`)},
	} {
		c.good = event
		processorCases = append(processorCases, c)
	}
}
