package connect

import (
	"fmt"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func TestAChangeNamesItsTableAndKey(t *testing.T) {
	const (
		source     = `"source":{"db":"shop","schema":"public","table":"orders"}`
		insert     = `{"after":{"id":1,"n":2},"op":"c",` + source + `}`
		remove     = `{"before":{"id":1,"n":2},"op":"d",` + source + `}`
		plainKey   = `{"id":1}`
		wrappedKey = `{"schema":{"type":"struct","fields":[{"field":"id","type":"int32"}]},"payload":{"id":1}}`
	)
	for name, test := range map[string]struct {
		settings, topic, key string
		values               []string
		want                 string
	}{
		"row":                       {"", "t", plainKey, []string{insert}, `public.orders [id] `},
		"key with a schema":         {"", "t", wrappedKey, []string{remove}, `public.orders [id] {"id":1}`},
		"key without columns":       {"", "t", `1`, []string{remove}, `public.orders [] {"id":1,"n":2}`},
		"kept tombstone":            {"drop_tombstones: false", "a.b.c", plainKey, []string{remove, ""}, `public.orders [id] {"id":1}`},
		"tombstone after a restart": {"drop_tombstones: false", "prod.public.orders", wrappedKey, []string{""}, `public.orders [id] {"id":1}`},
		"tombstone of no table":     {"drop_tombstones: false", "orders", plainKey, []string{""}, ` [id] {"id":1}`},
	} {
		var batch service.MessageBatch
		for _, value := range test.values {
			msg := message(value, "")
			msg.MetaSetMut(record.MetaTopic, test.topic)
			msg.MetaSetMut(record.MetaKey, test.key)
			batch = append(batch, msg)
		}
		out := unwrapping(t, test.settings).Process(batch...)
		rec := plugin.RecordOf(out[len(out)-1])
		keys, _ := rec.PrimaryKeys()
		assert.Equal(t, test.want, fmt.Sprintf("%s %v %s", rec.MetaText(record.MetaTable), keys, rec.MetaText(record.MetaDeletedKey)), name)
		assert.Equal(t, test.key, string(rec.Key), name)
	}
}

func TestATableWithoutAKeyIsKnownToHaveNone(t *testing.T) {
	keys, known := plugin.RecordOf(unwrapping(t, "").One(message(`{"after":{"n":2},"op":"c"}`, ""))).PrimaryKeys()
	assert.True(t, known)
	assert.Empty(t, keys)
}
