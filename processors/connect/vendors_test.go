package connect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestJSONPathFilter(t *testing.T) {
	const small, large, lacking, tombstone = `{"n":1}`, `{"n":9}`, `{}`, ""
	const filter = `jsonpath_filter: {filter_condition: "$[?(@.n > 5)]", `
	for settings, want := range map[string][]string{
		"filter_type: include, missing_or_null_behavior: exclude": {large},
		"filter_type: include, missing_or_null_behavior: include": {large, lacking, tombstone},
		"filter_type: exclude, missing_or_null_behavior: exclude": {small},
	} {
		out := transform(t, filter+settings+"}").Process(message(small, ""), message(large, ""), message(lacking, ""), message(tombstone, ""))
		assert.Equal(t, want, plugintest.Payloads(out), settings)
	}
	assert.ErrorContains(t, transform(t, filter+"filter_type: exclude}").One(message(lacking, "")).GetError(), "set missing_or_null_behavior")
}

func TestTombstoneHandler(t *testing.T) {
	for behavior, warnings := range map[string]int{"warn": 1, "ignore": 0} {
		p := transform(t, "tombstone_handler: {behavior: "+behavior+"}")
		assert.Equal(t, []string{"text"}, plugintest.Payloads(p.Process(message("", ""), message("text", ""), message("", ""))))
		assert.Equal(t, warnings, strings.Count(p.Log.String(), "are dropped"))
	}
	assert.ErrorContains(t, transform(t, "tombstone_handler: {behavior: fail}").One(message("", "")).GetError(), "is a tombstone")
}

func TestLogicalTableRouter(t *testing.T) {
	const routes = `topic_regex: 'prod\.(.*)', topic_replacement: all-$1`
	for settings, want := range map[string]string{
		routes: `all-orders {"id":1,"__dbz__physicalTableIdentifier":"prod.orders"} all-orders.Key all-orders.Value`,
		routes + `, key_field_name: shard, key_field_regex: '(.*)\..*', key_field_replacement: $1`: `all-orders {"id":1,"shard":"prod"} all-orders.Key all-orders.Value`,
		routes + `, key_enforce_uniqueness: false, schema_name_adjustment_mode: avro`:              `all-orders {"id":1} all_orders.Key all_orders.Value`,
		`topic_regex: prod, topic_replacement: all`:                                                `prod.orders {"id":1}  old.Value`,
	} {
		msg := message(created, `{"type":"record","name":"old.Envelope","fields":[`+field("after", "record", `"name":"old.Value","fields":[`+id+`]`)+`]}`)
		msg.MetaSetMut(record.MetaKey, `{"id":1}`)
		msg.MetaSetMut(record.MetaKeySchema, recordOf(id))
		rec := plugin.RecordOf(transform(t, "logical_table_router: {"+settings+"}").One(msg))
		require.NoError(t, rec.Err)
		assert.Equal(t, want, strings.Join([]string{rec.Topic, string(rec.Key), rec.KeySchema.Name, rec.ValueSchema.Field("after").Name}, " "))
	}
}

func TestSCanCountMilliseconds(t *testing.T) {
	for _, test := range []struct{ settings, in, want string }{
		{"target_type: string, format: ss.S", `1120`, `"01.120"`},
		{"target_type: string, format: ss.SSSSSS", `1005`, `"01.000005"`},
		{"target_type: unix, format: ss.S", `"01.5"`, `1005`},
		{"target_type: unix, format: ss.SSSSSS", `"01.123456"`, `1123`},
	} {
		out := transform(t, "timestamp_converter: {count_milliseconds: true, "+test.settings+"}").One(message(test.in, ""))
		assert.Equal(t, test.want, string(plugintest.Payload(out)), test)
	}
	out := transform(t, "timestamp_router: {count_milliseconds: true, timestamp_format: S}").One(message("1", ""))
	assert.Equal(t, "prod.orders-123", plugin.RecordOf(out).Topic)
}
