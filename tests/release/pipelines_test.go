package release

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/tests/internal/harness"
)

// run is a file in runs/. Its paths start at the release's folder.
type run struct {
	Pipeline string
	// Before, if set, is the text at which the pipeline is cut short.
	Before string
	Env    []string
	Group  string
	Source string           // the topic to read, of one partition
	Sinks  map[string]int32 // the topics to write, and their partitions
	// Schemas are Avro files to register first, with ids from 1.
	Schemas []string
	// Tables exist in HBase beforehand, each with this column family.
	Tables map[string]string
	// Samples has a note, a key and a value on each line, between tabs.
	Samples string
	Records []struct {
		Key, Value *string
		Headers    [][2]*string
	}
	// Stops is true if the pipeline ends by itself, on a bad record.
	Stops bool
}

func (r release) loadRun(t *testing.T, file string) (spec run) {
	decoder := yaml.NewDecoder(strings.NewReader(r.read(t, file)))
	decoder.KnownFields(true)
	require.NoError(t, decoder.Decode(&spec))
	return spec
}

func bytesOrNull(text *string) []byte {
	if text == nil {
		return nil
	}
	return []byte(*text)
}

// records returns a run's input, with timestamps that are the same every time.
func (r release) records(t *testing.T, spec run) (records []*kgo.Record) {
	if spec.Samples != "" {
		for _, line := range r.facts(t, spec.Samples) {
			parts := strings.SplitN(line, "\t", 3)
			records = append(records, &kgo.Record{Key: []byte(parts[1]), Value: []byte(parts[2])})
		}
	}
	for _, given := range spec.Records {
		record := &kgo.Record{Key: bytesOrNull(given.Key), Value: bytesOrNull(given.Value)}
		for _, header := range given.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: *header[0], Value: bytesOrNull(header[1])})
		}
		records = append(records, record)
	}
	for i, record := range records {
		record.Timestamp = time.Date(2026, time.January, 31, 10, 0, i, int(123*time.Millisecond), time.UTC)
	}
	return records
}

func (r release) play(t *testing.T, spec run) (stored facts) {
	s := startServers(t)
	s.kafka.CreateTopic(spec.Source, 1)
	for topic, partitions := range spec.Sinks {
		s.kafka.CreateTopic(topic, partitions)
	}
	for _, file := range spec.Schemas {
		require.NoError(t, s.registry.Register(file, r.read(t, file)))
	}
	for table, family := range spec.Tables {
		s.hbase.CreateTable(table, family)
	}
	s.kafka.Produce(spec.Source, r.records(t, spec)...)

	pipeline := r.read(t, spec.Pipeline)
	if spec.Before != "" {
		pipeline, _, _ = strings.Cut(pipeline, spec.Before)
	}
	p := start(t, string(r), append(s.env(), spec.Env...), "run", s.aim(t, pipeline))
	if spec.Stops {
		p.Wait()
	} else {
		untilCommitted(t, p, s.kafka, spec.Group, spec.Source)
	}
	stored.addf("exit status %d", p.Stop())
	stored.addf("committed %d", s.kafka.Committed(spec.Group, spec.Source))
	for _, topic := range slices.Sorted(maps.Keys(spec.Sinks)) {
		stored = append(stored, describeTopic(s, topic)...)
	}
	return slices.Concat(stored, describeUploads(t, s.ems), describeChannels(s.ably), describeTables(s.hbase))
}

func TestPipelinesStoreTheSame(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		notRun := slices.DeleteFunc(r.pipelines(t), func(path string) bool { return filepath.Base(path) == metricsPipeline })
		for _, path := range r.glob(t, "runs/*.yaml") {
			name := stem(path)
			spec := r.loadRun(t, "runs/"+name+".yaml")
			notRun = slices.DeleteFunc(notRun, func(path string) bool { return path == r.path(spec.Pipeline) })
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				r.pinExactly(t, "runs/"+name+".txt", r.play(t, spec), isErrorHeader)
			})
		}
		assert.Empty(t, notRun, "each pipeline needs a file in runs/")
	})
}

func (r release) pipelines(t *testing.T) []string {
	paths := slices.Concat(r.glob(t, "config/*.yaml"), r.glob(t, "converted/*.yaml"), r.glob(t, "pipelines/*.yaml"))
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_benthos_test.yaml") })
}

// A new warning passes: it leaves the exit status 0.
func TestPipelinesLint(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		succeed(t, nil, append([]string{"lint", "--skip-env-var-check"}, r.pipelines(t)...)...)
	})
}

func TestPipelinesPassTheirUnitTests(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		cmd := harness.Command(t, nil, "test", "./config/...")
		cmd.Dir = string(r)
		p := harness.Start(t, cmd)
		require.Zero(t, p.Wait())
		assert.Equal(t, len(r.glob(t, "config/*_benthos_test.yaml")), strings.Count(p.Output(), "succeeded"))
	})
}

func convert(t *testing.T, connector string) string {
	return succeed(t, nil, "convert", "--brokers", kafkaPlaceholder, connector)
}

// What convert prints may change, but it may not start to refuse a config.
func TestConnectorsStillConvert(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		lint := []string{"lint", "--skip-env-var-check"}
		for _, connector := range r.glob(t, "connectors/*") {
			pipeline := convert(t, connector)
			assert.Contains(t, pipeline, kafkaPlaceholder)
			lint = append(lint, harness.WriteFile(t, stem(connector)+".yaml", pipeline))
		}
		succeed(t, nil, lint...)
	})
}
