package release

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// The defaults of config/kafka_copy.yaml.
const copyPipeline, copyGroup, copySource, copySink = "config/kafka_copy.yaml", "nekton-copy", "orders", "orders.copy"

const offsetLine = "partition %d offset %d epoch %d metadata %q"

// copyCluster has this many records in each partition of the source, each named
// for its partition and offset.
func copyCluster(t *testing.T, counts ...int) (kafka *kafkatest.Cluster, env []string) {
	kafka = kafkatest.StartFake(t).Cluster
	kafka.CreateTopic(copySource, int32(len(counts)))
	kafka.CreateTopic(copySink, 1)
	for partition, count := range counts {
		for offset := range count {
			kafka.Produce(copySource, &kgo.Record{Partition: int32(partition), Value: fmt.Appendf(nil, "%d@%d", partition, offset)})
		}
	}
	return kafka, []string{"KAFKA_BROKERS=" + kafka.Address, "SINK_BROKERS=" + kafka.Address}
}

func (r release) copyAll(t *testing.T, kafka *kafkatest.Cluster, env []string) *harness.Process {
	p := start(t, string(r), env, "run", copyPipeline)
	untilCommitted(t, p, kafka, copyGroup, copySource)
	return p
}

func (r release) recordOffsets(t *testing.T) {
	kafka, env := copyCluster(t, 3, 1, 0, 5)
	require.Zero(t, r.copyAll(t, kafka, env).Stop())
	offsets, err := kafka.Admin.FetchOffsets(t.Context(), copyGroup)
	require.NoError(t, err)
	var lines facts
	for _, o := range offsets.Sorted() {
		lines.addf(offsetLine, o.Partition, o.At, o.LeaderEpoch, o.Metadata)
	}
	r.write(t, "offsets.txt", lines.String())
}

// The release read 3, 1, 0 and 5 records. Since then each partition has grown to 5.
func TestAGroupResumesWhereTheReleaseCommitted(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		if recording() {
			r.recordOffsets(t)
		}
		kafka, env := copyCluster(t, 5, 5, 5, 5)
		var offsets kadm.Offsets
		for _, line := range r.facts(t, "offsets.txt") {
			o := kadm.Offset{Topic: copySource}
			_, err := fmt.Sscanf(line, offsetLine, &o.Partition, &o.At, &o.LeaderEpoch, &o.Metadata)
			require.NoError(t, err)
			offsets.Add(o)
		}
		require.NoError(t, kafka.Admin.CommitAllOffsets(t.Context(), copyGroup, offsets))

		p := r.copyAll(t, kafka, env)
		// Old and new processes share a group during a rolling upgrade.
		groups, err := kafka.Admin.DescribeGroups(t.Context(), copyGroup)
		require.NoError(t, err)
		r.pinAtLeast(t, "group.txt", facts{"type " + groups[copyGroup].ProtocolType, "assignor " + groups[copyGroup].Protocol})
		require.Zero(t, p.Stop())
		assert.ElementsMatch(t, []string{"0@3", "0@4", "1@1", "1@2", "1@3", "1@4", "2@0", "2@1", "2@2", "2@3", "2@4"},
			kafkatest.Values(kafka.Records(copySink)))
	})
}

// These are operands, so the table of commands and flags lacks them.
func TestOffsetsActions(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		kafka, env := copyCluster(t, 5)
		offsets := func(args ...string) string {
			return succeed(t, env, append([]string{"offsets", r.path(copyPipeline)}, args...)...)
		}
		offsets("reset", "--to", "2", "--yes")
		assert.Equal(t, "0@2", offsets("peek", "--partition", "0", "--raw"))
		offsets("skip", "--partition", "0", "--offset", "2", "--yes")
		assert.Contains(t, offsets("show"), copySource)
		assert.Equal(t, 3, kafka.Committed(copyGroup, copySource))
	})
}
