package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/nekton/nekton/internal/client/kafka"
)

// topicHistory is what this process has seen of its topics since it started. It
// is safe for concurrent use.
type topicHistory struct {
	mu      sync.Mutex
	atStart map[string]kafka.Shape // nil until the first survey
	current map[string]kafka.Shape // a deleted topic stays until it is created again
	before  map[string]int32       // the number of partitions before some were added
	deleted map[kadm.TopicID]bool  // topics that another of their name has replaced
}

func newTopicHistory() *topicHistory {
	return &topicHistory{current: map[string]kafka.Shape{}, before: map[string]int32{}, deleted: map[kadm.TopicID]bool{}}
}

// update takes in a survey. It returns the topics that were created again, and
// whether there is anything new to read.
func (h *topicHistory) update(shapes map[string]kafka.Shape) (recreated []string, grown bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.atStart == nil {
		h.atStart = maps.Clone(shapes)
	}
	for name, shape := range shapes {
		switch known, isKnown := h.current[name]; {
		case !isKnown:
		case h.deleted[shape.ID]: // from a broker that has not caught up
			continue
		case shape.ID != known.ID && shape.ID != kadm.TopicID{} && known.ID != kadm.TopicID{}:
			h.deleted[known.ID], recreated = true, append(recreated, name)
			delete(h.before, name)
		case shape.Partitions > known.Partitions:
			h.before[name] = known.Partitions
		default:
			continue
		}
		h.current[name], grown = shape, true
	}
	return recreated, grown
}

// sawStamps takes in what the group's offsets say of a topic's past.
func (h *topicHistory) sawStamps(topic string, latest int32) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if 0 < latest && latest < h.current[topic].Partitions {
		h.before[topic] = latest
	}
}

// shape returns a topic as it is, and how many partitions it had before.
func (h *topicHistory) shape(topic string) (_ kafka.Shape, before int32) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.current[topic], cmp.Or(h.before[topic], h.current[topic].Partitions)
}

func (h *topicHistory) isDeleted(id kadm.TopicID) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.deleted[id]
}

// appeared reports whether a partition has come to be since this process started.
func (h *topicHistory) appeared(tp topicPartition) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	first := h.atStart[tp.topic]
	return tp.partition >= first.Partitions || h.deleted[first.ID]
}

// A stamp is the metadata of a committed offset: the topic's shape at the time.
// Other programs, and the first release, put something else there.
const stampFormat = "nekton topic_id=%x partitions=%d"

func stamp(shape kafka.Shape) string { return fmt.Sprintf(stampFormat, shape.ID[:], shape.Partitions) }

func readStamp(metadata string) (shape kafka.Shape, ok bool) {
	var id []byte
	_, err := fmt.Sscanf(metadata, stampFormat, &id, &shape.Partitions)
	copy(shape.ID[:], id)
	return shape, err == nil
}

// survey asks the cluster about some topics, and acts on what has changed.
func (c *consumer) survey(ctx context.Context, client *kafka.Client, topics kafka.Subscription) (kafka.Survey, error) {
	survey, err := client.Survey(ctx, topics)
	if err != nil {
		return survey, err
	}
	recreated, grown := c.topics.update(survey.Shapes)
	for _, topic := range recreated {
		c.log.Warnf("Topic %s was deleted and created again. The new one is read from its start.", topic)
		c.replace() // franz-go never follows such a topic
	}
	if grown {
		c.client.ForceMetadataRefresh()
	}
	return survey, nil
}

const existenceTimeout = time.Second

// byTopicsExistence splits the partitions that matter by whether their topic is
// still there. Without an answer from the cluster, it goes by what is known.
func (c *consumer) byTopicsExistence(ctx context.Context, partitions []*partition, matters func(*partition) bool) (existing, deleted []*partition) {
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return !matters(p) })
	if len(partitions) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, existenceTimeout)
	defer cancel()
	survey, err := c.survey(ctx, c.client, kafka.Named(topicsOf(partitions)...))
	for _, p := range partitions {
		if _, listed := slices.BinarySearch(survey.Topics, p.topic); err == nil && !listed || c.topics.isDeleted(p.topicID()) {
			deleted = append(deleted, p)
		} else {
			existing = append(existing, p)
		}
	}
	return existing, deleted
}

func topicsOf(partitions []*partition) (topics []string) {
	for _, p := range partitions {
		topics = append(topics, p.topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
