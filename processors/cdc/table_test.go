package cdc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestRecordsNameTheSourcesTableAndKey(t *testing.T) {
	for format, event := range map[string]string{
		"debezium":   `{"before":{"id":0},"after":{"id":1},"op":"u","source":{"db":"d","schema":"HR","table":"STAFF"}}`,
		"goldengate": `{"before":{"id":0},"after":{"id":1},"op_type":"U","table":"PDB.HR.STAFF","primary_keys":["id"]}`,
	} {
		out := plugintest.Processor(t, "cdc_normalize: {table: other, format: "+format+"}").Process(plugintest.Message(event, record.MetaKey, `{"id":1}`))
		require.Len(t, out, 2, format)
		for _, msg := range out {
			keys, _ := plugin.RecordOf(msg).PrimaryKeys()
			assert.Equal(t, []string{"id"}, keys, format)
			assert.Equal(t, "HR.STAFF", plugin.RecordOf(msg).MetaText(record.MetaTable), format)
		}
	}
}

func TestTwoDatabasesInOneTableAreWarnedOf(t *testing.T) {
	for fields, warnings := range map[string]int{"": 1, "include_database: true": 0, "include_database: true, table: all": 1} {
		p := plugintest.Processor(t, "cdc_normalize: {format: debezium, primary_keys: [id], "+fields+"}")
		for _, database := range []string{"north", "north", "south", "south"} {
			require.NoError(t, p.One(plugintest.Message(`{"after":{"id":1},"op":"c","source":{"db":"`+database+`","schema":"dbo","table":"stock"}}`)).GetError())
		}
		assert.Equal(t, warnings, strings.Count(p.Log.String(), `two databases, \"north\" and \"south\"`), fields)
	}
}
