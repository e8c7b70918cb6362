package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/resources"
)

const (
	sourceTopic     = "orders.changes"
	sinkTopic       = "orders"
	deadLetterTopic = "orders.dead"
	group           = "nekton-demo"
)

// sandbox holds the servers, variables and temporary folder of one demo.
type sandbox struct {
	// env is all the variables that the pipeline gets. The real environment is
	// left out, so that a demo cannot reach a real system.
	env map[string]string
	// report shows the result. It starts as the sink topic's records.
	report report

	broker   string
	client   *kgo.Client
	cleanups []func()
}

// onClose registers a function that stops a server when the demo ends.
func (s *sandbox) onClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *sandbox) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// open starts Kafka, and moves to a temporary folder that holds resources/.
func (s *sandbox) open() error {
	dir, err := os.MkdirTemp("", "nekton-demo-")
	if err != nil {
		return err
	}
	s.onClose(func() { _ = os.RemoveAll(dir) })
	if err := os.CopyFS(filepath.Join(dir, "resources"), resources.Files); err != nil {
		return err
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}

	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, sourceTopic, sinkTopic, deadLetterTopic))
	if err != nil {
		return err
	}
	s.onClose(cluster.Close)
	s.broker = cluster.ListenAddrs()[0]
	if s.client, err = kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.DefaultProduceTopic(sourceTopic)); err != nil {
		return err
	}
	s.onClose(s.client.Close)

	s.env = map[string]string{
		"KAFKA_BROKERS": s.broker, "CONSUMER_GROUP": group,
		"SOURCE_TOPIC": sourceTopic, "SINK_TOPIC": sinkTopic, "DEAD_LETTER_TOPIC": deadLetterTopic,
	}
	s.report = func(ctx context.Context, out io.Writer) error {
		records, err := s.records(ctx, sinkTopic)
		printRecords(out, records)
		return err
	}
	return nil
}

// records returns all that a topic holds.
func (s *sandbox) records(ctx context.Context, topic string) ([]*kgo.Record, error) {
	ends, err := kadm.NewClient(s.client).ListEndOffsets(ctx, topic)
	if err != nil {
		return nil, err
	}
	reader, err := kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.ConsumeTopics(topic))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var records []*kgo.Record
	for int64(len(records)) < ends[topic][0].Offset {
		fetches := reader.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		records = append(records, fetches.Records()...)
	}
	return records, nil
}

// waitForCommit returns the group's offset once it has reached at least offset.
func (s *sandbox) waitForCommit(ctx context.Context, offset int64) (int64, error) {
	for {
		// An error means that the group does not exist yet.
		offsets, _ := kadm.NewClient(s.client).FetchOffsets(ctx, group)
		if committed, ok := offsets.Lookup(sourceTopic, 0); ok && committed.At >= offset {
			return committed.At, nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// loadSamples reads a file in resources/samples whose lines are a note, a key
// and a value, separated by tabs.
func loadSamples(name string) ([]sample, error) {
	text, err := resources.Files.ReadFile("samples/" + name)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for line := range strings.Lines(string(text)) {
		note, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		key, value, _ := strings.Cut(rest, "\t")
		samples = append(samples, sample{note: note, key: []byte(key), value: []byte(value)})
	}
	return samples, nil
}

func printRecords(out io.Writer, records []*kgo.Record) {
	for _, r := range records {
		fmt.Fprintf(out, "key %s  %s", printable(r.Key), printable(r.Value))
		for _, h := range r.Headers {
			fmt.Fprintf(out, "  %s=%s", h.Key, printable(h.Value))
		}
		fmt.Fprintln(out)
	}
}

func printable(data []byte) string {
	switch {
	case data == nil:
		return "(null)"
	case !utf8.Valid(data) || strings.ContainsFunc(string(data), func(r rune) bool { return r < ' ' }):
		return fmt.Sprintf("%q", data)
	}
	return string(data)
}
