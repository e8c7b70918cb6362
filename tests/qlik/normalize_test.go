package qlik

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	_ "github.com/nekton/nekton/processors/cdc"
	_ "github.com/nekton/nekton/processors/qlikdecode"
)

func TestNormalizeUsesTheDecodedTypesAndKeys(t *testing.T) {
	tb, changes := newTable(t, 0, avroByID), task{Rand: rand.New(rand.NewPCG(1, 1))}
	metadata := plugintest.Message(string(tb.announce().Value))
	event := plugintest.Message(string(changes.change(tb).Value), record.MetaTopic, "any")
	decoded := plugintest.Processor(t, "qlik_decode: {zero_dates: as_null}").Process(metadata, event)
	out := plugintest.Processor(t, "cdc_normalize: {format: qlik}").One(decoded[0])
	require.NoError(t, out.GetError())
	for _, want := range []string{`"table":"sap.T000"`, `"primary_keys":\["MANDT","ID"\]`, `ID\W+type\W+null\W+int\b`, `CHANGED\W+type\W+null\W+long\b`} {
		assert.Regexp(t, want, string(plugintest.Payload(out)))
	}
}
