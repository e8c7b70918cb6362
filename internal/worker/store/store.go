// Package store is what the workers of a cluster share, in two compacted topics: what
// should run, and how each worker's pipelines are. docs/worker.md has the records' format.
package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
)

// formatVersion is in every record. One from a later version is never guessed at.
const formatVersion = 1

// Store is safe for concurrent use, once it is open.
type Store struct {
	// Changed hears that Entries has changed, and OnCommand of each new Command. They must not block.
	Changed   func()
	OnCommand func(name string, c Command)
	Log       *slog.Logger

	// ClusterID is Kafka's.
	ClusterID string

	configs, statuses journal
	topics            []*topic

	mu      sync.Mutex
	entries map[string]Entry
	members map[string]heardMember
	loaded  bool // what comes now is news, and no longer history
}

// OpenInMemory is for a worker that has no cluster.
func (s *Store) OpenInMemory() {
	s.entries, s.members, s.loaded = map[string]Entry{}, map[string]heardMember{}, true
	s.configs, s.statuses = &memory{apply: s.applyConfigs}, &memory{apply: s.applyStatuses}
}

var notInTopicName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// Topics names a group's two topics.
func Topics(group string) (configs, statuses string) {
	if name := notInTopicName.ReplaceAllString(group, "_"); name != group || len(name) > 200 {
		group = fmt.Sprintf("%.200s-%.4x", name, sha256.Sum256([]byte(group)))
	}
	return group + "-nekton-configs", group + "-nekton-status"
}

// Open creates the group's topics if need be, and reads them to their ends. With no
// number of replicas, it takes three or all brokers. After an error it may be tried again.
func (s *Store) Open(ctx context.Context, cluster kafka.Cluster, group string, replicas int16) error {
	s.Close()
	s.entries, s.members, s.topics = map[string]Entry{}, map[string]heardMember{}, nil
	client, err := cluster.NewClient()
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Reach(ctx); err != nil {
		return err
	}
	admin := kadm.NewClient(client.Client)
	metadata, err := admin.BrokerMetadata(ctx)
	if err != nil {
		return client.Explain(err)
	}
	s.ClusterID = metadata.Cluster

	open := func(name string, from time.Time, apply func([]*kgo.Record)) (*topic, error) {
		if err := create(ctx, client, name, replicas); err != nil {
			return nil, err
		}
		t := &topic{name: name, apply: apply, log: s.Log, advanced: make(chan struct{})}
		listed, err := admin.ListOffsetsAfterMilli(ctx, from.UnixMilli(), name)
		if t.next, err = offsetIn(listed, name, err); err != nil {
			return nil, explain(client, name, err)
		}
		s.topics = append(s.topics, t)
		if err := t.connect(cluster); err != nil {
			return nil, err
		}
		return t, t.sync(ctx)
	}
	configs, statuses := Topics(group)
	if s.configs, err = open(configs, time.Unix(0, 0), s.applyConfigs); err != nil {
		return err
	}
	if s.statuses, err = open(statuses, time.Now().Add(-memberTimeout), s.applyStatuses); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded = true
	return nil
}

// Reconnect goes on with other credentials.
func (s *Store) Reconnect(cluster kafka.Cluster) error {
	for _, t := range s.topics {
		if err := t.connect(cluster); err != nil {
			return err
		}
	}
	return nil
}

// Sync returns once Entries has every change that any worker has made so far.
func (s *Store) Sync(ctx context.Context) error { return s.configs.sync(ctx) }

// Close drops the connections.
func (s *Store) Close() {
	for _, t := range s.topics {
		t.close()
	}
}

// envelope is a record's value.
type envelope[Body any] struct {
	Version int  `json:"version"`
	Body    Body `json:",embed"`
}

func encode[Body any](key string, body Body) *kgo.Record {
	value, _ := json.Marshal(envelope[Body]{formatVersion, body}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // which leaves nothing to fail
	return &kgo.Record{Key: []byte(key), Value: value}
}

func tombstone(key string) *kgo.Record { return &kgo.Record{Key: []byte(key)} }

// decode quotes nothing of the record, which may hold secrets.
func decode[Body any](r *kgo.Record) (body Body, err error) {
	var e envelope[Body]
	if json.Unmarshal(r.Value, &e) == nil && e.Version == formatVersion {
		return e.Body, nil
	}
	var head envelope[struct{}]
	if json.Unmarshal(r.Value, &head) == nil && head.Version > formatVersion {
		return body, fmt.Errorf("the record at offset %d of topic %s has format version %d, and this nekton reads only %d; upgrade this worker",
			r.Offset, r.Topic, head.Version, formatVersion)
	}
	return body, fmt.Errorf("the record at offset %d of topic %s was not written by a worker", r.Offset, r.Topic)
}
