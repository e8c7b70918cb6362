//go:build integration

package operate

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestIntegrationOperateApacheKafka(t *testing.T) {
	broker := kafkatest.StartReal(t)
	for name, test := range map[string]func(*testing.T, *job){
		"bad record": getPastABadRecord, "reset": reset, "transactions": skipInTransactions, "check": checkTopics,
		"open transaction": behindAnOpenTransaction,
	} {
		t.Run(name, func(t *testing.T) {
			k := kafkatest.Connect(t, broker.Address) // a client would remember the deleted topics
			t.Cleanup(func() {
				_, err := k.Admin.DeleteTopics(context.Background(), "source", "sink")
				require.NoError(t, err)
				harness.Until(t, "the group's offsets have gone with them", func() bool { return k.Committed(group, "source") == 0 })
			})
			test(t, jobOn(t, k, 2))
		})
	}
}

func checkTopics(t *testing.T, j *job) {
	j.kafka.ProduceValues("source", row(0))
	j.input = "dead_letter_topic: dead"
	j.expect(1, "check", `topic "dead" does not exist, and the broker does not create topics on demand`, `topic "sink" exists and may be written`, "value "+row(0), "1 failure")
	assert.Zero(t, j.kafka.Count("sink"))
	assert.Empty(t, j.committed())
}
