package convert

import "github.com/nekton/nekton/cmd/nekton/internal/convert/yamlout"

// errorPolicy is Connect's errors.* keys.
type errorPolicy struct {
	tolerance, deadLetters setting
}

func (c *conversion) errorPolicy() errorPolicy {
	config := c.in(c.config, "errors.")
	config.ignore("outages are waited out, and a bad record is not tried again", "retry.timeout", "retry.delay.max.ms")
	config.ignore("a bad record's position and cause are always logged, and its content never", "log.enable", "log.include.messages")
	config.ignore("dead letters always have the context headers", "deadletterqueue.context.headers.enable")
	config.ignore("the dead letter topic is used as it is", "deadletterqueue.topic.replication.factor")
	return errorPolicy{config.get("tolerance"), config.get("deadletterqueue.topic.name")}
}

// fields returns the input's on_error and dead_letter_topic.
func (p errorPolicy) fields(s sink) []node {
	tolerant := p.tolerance.oneOf("none", "all") == "all"
	// One policy covers what Connect and the connector each had their own for.
	switch findings, skips := p.tolerance.c.report, s.skipsInvalid.isTrue(); {
	case skips && !tolerant:
		tolerant = true
		findings.check("%s now also covers records that fail to decode or transform, which stopped the connector.", s.skipsInvalid.key)
	case tolerant && !skips && s.skipsInvalid.key != "":
		findings.check("%s now also covers invalid rows, such as one without its primary key, which followed the connector's error.policy.", p.tolerance.key)
	}
	topic := p.deadLetters.ignoreIf(!tolerant && !s.reportsDeadLetters, "without errors.tolerance=all a bad record stops the pipeline")
	onError := yamlout.String("stop")
	switch {
	case tolerant && topic.present():
		onError = yamlout.String("dead_letter")
	case tolerant:
		onError = yamlout.String("skip").Because("Bad records are lost. To keep them, set dead_letter_topic and on_error: dead_letter.")
	}
	return []node{field("on_error", onError), topic.as("dead_letter_topic")}
}
