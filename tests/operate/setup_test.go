// Package operate tests the tools for operators through the built binary.
package operate

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const (
	group  = "movers"
	unwrap = "qlik_extract_new_record_state: {}"
)

// job is a pipeline from the topic "source" to, by default, the topic "sink".
type job struct {
	t     *testing.T
	kafka *kafkatest.Cluster

	input      string // more fields, in flow style
	processors string
	output     string
	top        string // more sections
	env        []string
}

// newJob starts a parallel test with a source of so many partitions.
func newJob(t *testing.T, partitions int32) (*job, kafkatest.Fake) {
	t.Parallel()
	k := kafkatest.StartFake(t)
	return jobOn(t, k.Cluster, partitions), k
}

func jobOn(t *testing.T, k *kafkatest.Cluster, partitions int32) *job {
	k.CreateTopic("source", partitions)
	k.CreateTopic("sink", 1)
	harness.Until(t, "the topics have leaders", func() bool { return k.Count("source") == 0 && k.Count("sink") == 0 })
	j := &job{t: t, kafka: k}
	j.output = j.kafkaOutput("sink")
	return j
}

func (j *job) kafkaOutput(topic string) string {
	return fmt.Sprintf("{kafka: {seed_brokers: [%q], topic: %q}}", j.kafka.Address, topic)
}

func (j *job) file() string {
	return harness.WriteFile(j.t, "p.yaml", fmt.Sprintf(
		"input: {kafka: {seed_brokers: [%q], topics: [source], consumer_group: %s, commit_period: 50ms, %s}}\npipeline: {processors: [%s]}\noutput: %s\n%s",
		j.kafka.Address, group, j.input, j.processors, j.output, j.top))
}

func (j *job) start() *harness.Process { return harness.Pipeline(j.t, j.file(), j.env...) }

// expect runs "nekton COMMAND PIPELINE ARGS" and returns its output, with single
// spaces for its columns.
func (j *job) expect(status int, command string, wanted ...string) string {
	j.t.Helper()
	words := strings.Fields(command)
	return expect(j.t, harness.Run(j.t, j.env, append([]string{words[0], j.file()}, words[1:]...)...), status, wanted...)
}

func expect(t *testing.T, p *harness.Process, status int, wanted ...string) string {
	t.Helper()
	assert.Equal(t, status, p.Wait(), p.Output())
	output := strings.Join(strings.Fields(p.Output()), " ")
	for _, text := range wanted {
		assert.Contains(t, output, text)
	}
	return output
}

// committed returns the group's offsets on the source, by partition.
func (j *job) committed() map[int32]int64 {
	j.t.Helper()
	offsets, err := j.kafka.Admin.FetchOffsets(context.Background(), group)
	if j.kafka.Committed(group, "source") != 0 {
		require.NoError(j.t, err)
	}
	found := map[int32]int64{}
	for partition, offset := range offsets["source"] {
		found[partition] = offset.At
	}
	return found
}

func row(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func event(n int) string { return `{"data":` + row(n) + `,"headers":{"operation":"INSERT"}}` }
