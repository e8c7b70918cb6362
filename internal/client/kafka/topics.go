package kafka

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/nekton/nekton/internal/plugin"
)

var legalTopic = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// CheckTopic refuses a name that no broker accepts. It does not quote the name,
// which may come from a payload.
func CheckTopic(name string) error {
	if !legalTopic.MatchString(name) || name == "." || name == ".." {
		return errors.New("a topic name is 1 to 249 letters, digits, dots, underscores and hyphens")
	}
	return nil
}

// Subscription is the topics that an input reads.
type Subscription struct {
	names    []string
	patterns []*regexp.Regexp // one for each name, or none
	except   string
}

// ReadSubscription reads the kafka input's topics, regexp_topics and
// dead_letter_topic. A pattern never matches the dead letters, which would loop.
func ReadSubscription(c plugin.Config) Subscription {
	s := Subscription{except: strings.TrimSpace(c.String("dead_letter_topic"))}
	if c.Bool("regexp_topics") {
		s.names = c.Strings("topics")
		for _, text := range s.names {
			if !strings.HasPrefix(text, "^") && !strings.HasSuffix(text, "$") {
				text = "^(?:" + text + ")$"
			}
			pattern, err := regexp.Compile(text)
			c.Check("topics", err)
			s.patterns = append(s.patterns, pattern)
		}
	} else {
		s.names = c.Names("topics")
		for _, name := range s.names {
			if err := CheckTopic(name); err != nil {
				c.Failf("topics", "%q: %v; for a pattern, set regexp_topics", name, err)
			}
		}
		if slices.Contains(s.names, s.except) {
			c.Failf("dead_letter_topic", "must not be one of the topics that are read")
		}
	}
	if len(s.names) == 0 {
		c.Failf("topics", "name at least one topic")
	}
	return s
}

// Options subscribe a client.
func (s Subscription) Options() []kgo.Opt {
	if s.patterns == nil {
		return []kgo.Opt{kgo.ConsumeTopics(s.names...)}
	}
	var patterns []string
	for _, pattern := range s.patterns {
		patterns = append(patterns, pattern.String())
	}
	return []kgo.Opt{kgo.ConsumeRegex(), kgo.ConsumeTopics(patterns...), kgo.ConsumeExcludeTopics("^" + regexp.QuoteMeta(s.except) + "$")}
}

// Shape is what tells a topic from an earlier state of itself, and from a deleted
// topic of the same name.
type Shape struct {
	ID         kadm.TopicID // zero before Kafka 2.8
	Partitions int32
}

// Named subscribes to some topics.
func Named(topics ...string) Subscription { return Subscription{names: topics} }

// Survey is what the cluster has of a subscription.
type Survey struct {
	Topics  []string         // sorted
	Shapes  map[string]Shape // by topic
	Brokers int
	// Missing names the topics that do not exist and the patterns that match none.
	Missing error
}

// Survey asks the cluster which of the subscription's topics exist.
func (c *Client) Survey(ctx context.Context, s Subscription) (Survey, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	if s.patterns == nil {
		for _, name := range s.names {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		}
	}
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return Survey{}, c.Explain(err)
	}

	survey := Survey{Brokers: len(response.Brokers), Shapes: map[string]Shape{}}
	matched := make([]bool, len(s.names))
	for _, topic := range response.Topics {
		err := kerr.ErrorForCode(topic.ErrorCode)
		if topic.Topic == nil || errors.Is(err, kerr.UnknownTopicOrPartition) {
			continue
		}
		if err != nil && !kerr.IsRetriable(err) {
			return Survey{}, Classify(fmt.Errorf("topic %q: %w", *topic.Topic, err))
		}
		if s.match(*topic.Topic, topic.IsInternal, matched) {
			survey.Topics = append(survey.Topics, *topic.Topic)
			if err == nil {
				survey.Shapes[*topic.Topic] = Shape{topic.TopicID, int32(len(topic.Partitions))}
			}
		}
	}
	slices.Sort(survey.Topics)
	survey.Missing = s.missing(matched)
	return survey, nil
}

// match marks the names and patterns that select a topic.
func (s Subscription) match(topic string, internal bool, matched []bool) (selected bool) {
	for i, name := range s.names {
		if s.patterns == nil && name == topic || s.patterns != nil && !internal && topic != s.except && s.patterns[i].MatchString(topic) {
			matched[i], selected = true, true
		}
	}
	return selected
}

func (s Subscription) missing(matched []bool) error {
	format := "topic %q does not exist"
	if s.patterns != nil {
		format = "no topic matches the pattern %q"
	}
	var missing []string
	for i, name := range s.names {
		if !matched[i] {
			missing = append(missing, fmt.Sprintf(format, name))
		}
	}
	if missing == nil {
		return nil
	}
	return errors.New(strings.Join(missing, "; "))
}
