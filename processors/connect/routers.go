package connect

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/java/regex"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/processors/internal/timestamp"
)

func init() {
	register("connect_regex_router", regexRouterSpec(), newRegexRouter)
	registerDated("connect_timestamp_router", timestampRouterSpec(), "timestamp_format", newTimestampRouter)
}

const routerNote = " Later steps see the new topic in `kafka_topic`; offsets and dead letters still use the source topic. Tombstones are routed like any other record."

func regexRouterSpec() *service.ConfigSpec {
	return newSpec("RegexRouter", "Renames the topic with a regular expression.",
		"A topic is renamed only if all of it matches."+routerNote).
		Fields(
			service.NewStringField("regex").Description("A Java regular expression. Lookaround, backreferences and the few other things that Go cannot match alike are refused."),
			service.NewStringField("replacement").Description("The new name, with `$1` for a group and `\\$` for a dollar sign. Write a named group as `${{name}}`, which keeps it from being read as an environment variable."),
		).
		Example("Strip a prefix", "", example(`
    - connect_regex_router:
        regex: 'prod\.(.*)'
        replacement: $1`))
}

func newRegexRouter(c plugin.Config) plugin.InPlace {
	rename := readRenamer(c, "regex", "replacement")
	return func(_ context.Context, rec *record.Record) error {
		rec.Topic, _ = rename(rec.Topic)
		return nil
	}
}

// renamer returns a topic as it is unless all of it matches.
type renamer func(topic string) (renamed string, matches bool)

func readRenamer(c plugin.Config, regexField, replacementField string) renamer {
	pattern, err := regex.Compile(c.String(regexField))
	if c.Check(regexField, err); err != nil {
		return nil
	}
	replacer, err := pattern.Replacer(c.String(replacementField))
	c.Check(replacementField, err)
	return func(topic string) (string, bool) {
		if topic == "" || !pattern.Matches(topic) {
			return topic, false
		}
		return replacer.ReplaceFirst(topic), true
	}
}

func timestampRouterSpec() *service.ConfigSpec {
	return newSpec("TimestampRouter", "Renames the topic after the record's timestamp.",
		"A record without a timestamp fails."+routerNote).
		Fields(
			service.NewStringField("topic_format").
				Description("The new name. Write the placeholders as `${{topic}}` and `${{timestamp}}`, which keeps them from being read as environment variables.").
				Default("${topic}-${timestamp}"),
			service.NewStringField("timestamp_format").Description("A Java `SimpleDateFormat` pattern, in UTC and US English.").Default("yyyyMMdd"),
			timestamp.CountMillisecondsField(),
		).
		Example("A topic a month", "", example(`
    - connect_timestamp_router:
        topic_format: ${{topic}}.${{timestamp}}
        timestamp_format: yyyy-MM`))
}

func newTimestampRouter(c plugin.Config) plugin.InPlace {
	format := c.NonBlank("topic_format")
	pattern := timestamp.ReadPattern(c, "timestamp_format")
	return func(_ context.Context, rec *record.Record) error {
		millis, ok := timestampOf(rec)
		if !ok {
			return errors.New("the record has no timestamp in " + record.MetaTimestamp)
		}
		topic := strings.ReplaceAll(format, "${topic}", rec.Topic)
		topic = strings.ReplaceAll(topic, "${timestamp}", string(pattern.Append(nil, time.UnixMilli(millis).UTC())))
		rec.Topic = topic
		return nil
	}
}
