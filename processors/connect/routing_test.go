package connect

import (
	"errors"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestRouters(t *testing.T) {
	for processor, want := range map[string]string{
		`regex_router: {regex: 'prod\.(.*)', replacement: $1_v2}`:           "orders_v2",
		`regex_router: {regex: '(?<env>\w+)\..*', replacement: "${{env}}"}`: "prod",
		`regex_router: {regex: orders, replacement: x}`:                     "prod.orders",
		`timestamp_router: {}`: "prod.orders-20200131",
		`timestamp_router: {topic_format: "${{timestamp}}/${{topic}}", timestamp_format: HH}`: "10/prod.orders",
	} {
		out := transform(t, processor).One(message("", ""))
		require.NoError(t, out.GetError())
		assert.Equal(t, want, plugin.RecordOf(out).Topic, processor)
	}
	assert.ErrorContains(t, transform(t, `timestamp_router: {}`).One(plugintest.Message("x", record.MetaTimestamp, "-1")).GetError(), "no timestamp")
}

func mixedBatch() service.MessageBatch {
	traced, failed := plugintest.Message(`"traced"`), message(`"failed"`, "")
	plugintest.Edit(traced, func(r *record.Record) { r.AddHeaders([]record.Header{{Key: "trace"}}...) })
	failed.SetError(errors.New("earlier"))
	return service.MessageBatch{message(`"order"`, ""), message("", ""), traced, failed}
}

func TestFilter(t *testing.T) {
	for settings, kept := range map[string][]string{
		`predicate: {type: record_is_tombstone}`:                     {`"order"`, `"traced"`},
		`predicate: {type: record_is_tombstone}, negate: true`:       {""},
		`predicate: {type: has_header_key, name: trace}`:             {`"order"`, ""},
		`predicate: {type: topic_name_matches, pattern: 'prod\..*'}`: {`"traced"`},
		`predicate: {type: topic_name_matches, pattern: prod}`:       {`"order"`, "", `"traced"`},
		``: nil,
	} {
		out := transform(t, "filter: {"+settings+"}").Process(mixedBatch()...)
		assert.Equal(t, append(kept, `"failed"`), plugintest.Payloads(out), settings)
	}
	warnings, err := plugintest.Lint(t, "connect_filter", "{}")
	require.NoError(t, err)
	assert.Len(t, warnings, 1)
}

func TestPredicatesKeepTheOrder(t *testing.T) {
	const onProd = `predicate: {type: topic_name_matches, pattern: 'prod.*'}`
	for _, processor := range []string{`hoist_field: {field: v, ` + onProd + `}`, `when: {processors: [{connect_hoist_field: {field: v}}], ` + onProd + `}`} {
		out := transform(t, processor).Process(mixedBatch()...)
		assert.Equal(t, []string{`{"v":"order"}`, `{"v":null}`, `"traced"`, `"failed"`}, plugintest.Payloads(out), processor)
	}
}

func TestWhenPassesOnAChildsFailure(t *testing.T) {
	out := transform(t, `when: {predicate: {type: record_is_tombstone}, negate: true, processors: [{connect_flatten: {}}, {connect_filter: {}}]}`).One(message("7", ""))
	assert.ErrorContains(t, out.GetError(), "connect_flatten")
	assert.Equal(t, fault.KindBad, fault.KindOf(out.GetError()))
}
