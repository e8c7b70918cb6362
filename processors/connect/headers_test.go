package connect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestHeaders(t *testing.T) {
	const row = `{"id":1.50,"name":"a\"b","tags":[1, 2]}`
	for _, c := range []struct{ processor, headers, value string }{
		{`insert_header: {header: trace, value_literal: "007"}`, "trace=a empty trace=b trace=007", row},
		{`insert_header: {header: kafka_topic, value_literal: x}`, "trace=a empty trace=b kafka_topic=x", row},
		{`drop_headers: {headers: [trace, EMPTY]}`, "empty", row},
		{`header_from: {fields: [id, tags, absent], headers: [i, t, a], operation: copy}`, "trace=a empty trace=b i=1.5 t=[1,2] a", row},
		{`header_from: {fields: [name, name], headers: [m, n], operation: MOVE}`, `trace=a empty trace=b m=a"b n=a"b`, `{"id":1.50,"tags":[1, 2]}`},
	} {
		msg := message(row, "")
		plugintest.Edit(msg, func(r *record.Record) {
			r.AddHeaders([]record.Header{{Key: "trace", Value: []byte("a")}, {Key: "empty"}, {Key: "trace", Value: []byte("b")}}...)
		})
		out := transform(t, c.processor).One(msg)
		require.NoError(t, out.GetError())
		assert.Equal(t, c.headers, headersOf(out), c.processor)
		assert.Equal(t, c.value, string(plugintest.Payload(out)), c.processor)
		assert.Equal(t, "prod.orders", plugin.RecordOf(out).Topic)
	}
}
