package contract

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ably/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	good := func(n int) *service.Message {
		return plugintest.Message(fmt.Sprintf(`{"n":%d}`, n), "kafka_key", "k")
	}
	processorCases = append(processorCases, processorCase{name: "ably_preview", config: static(`{channel: "#{key}"}`), good: good})
	outputCases = append(outputCases, outputCase{
		name:             "ably",
		start:            startAbly,
		good:             good,
		bad:              func() *service.Message { return plugintest.Message(`"`+secret+`"`, "kafka_key", ":"+secret) },
		writesTombstones: true,
	})
}

func startAbly(t *testing.T) server {
	const unavailable = 50300
	standIn, err := standin.Start(standin.Options{})
	require.NoError(t, err)
	t.Cleanup(standIn.Close)
	return server{
		config: fmt.Sprintf(`{url: %q, key: %q, channel: "#{key}"}`, standIn.URL, standin.Key),
		written: func() (written []int) {
			for _, m := range standIn.Messages() {
				row := struct{ N int }{tombstoneID}
				if m.Data != nil {
					require.NoError(t, json.Unmarshal([]byte(m.Text()), &row))
				}
				written = append(written, row.N)
			}
			return written
		},
		setDown: func(down bool) {
			var faults standin.Faults
			if down {
				faults.Request = func([]standin.Spec) int { return unavailable }
			}
			standIn.SetFaults(faults)
		},
		refused: func() int { return standIn.Stats().Refusals[unavailable] },
	}
}
