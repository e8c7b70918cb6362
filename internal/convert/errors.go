package convert

import (
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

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

// fields returns the input's on_error and dead_letter_topic, which replace both
// Connect's errors.* keys and the connector's own error policy.
func (p errorPolicy) fields(s sink) []node {
	var conditions []string // under which a variable must tolerate bad records
	known := func(key setting, off, on string) bool {
		if key.hasReference() {
			conditions = append(conditions, key.key+" gives "+on)
			return false
		}
		return key.oneOf(off, on) == on
	}
	all, skips := known(p.tolerance, "none", "all"), known(s.skipsInvalid, "false", "true")
	switch findings := p.tolerance.c.report; {
	case (skips || s.skipsInvalid.hasReference()) && !all:
		findings.check("%s now also covers records that fail to decode or transform, which stopped the connector.", s.skipsInvalid.key)
	case (all || p.tolerance.hasReference()) && !skips && s.skipsInvalid.key != "":
		findings.check("%s now also covers invalid rows, such as one without its primary key, which followed the connector's error.policy.", p.tolerance.key)
	}
	topic := p.deadLetters.ignoreIf(!all && !skips && conditions == nil && !s.reportsDeadLetters, "without errors.tolerance=all a bad record stops the pipeline")
	tolerant, comment := "dead_letter", ""
	if !topic.present() {
		tolerant, comment = "skip", "Bad records are lost. To keep them, set dead_letter_topic and on_error: dead_letter."
	}
	onError := yamlout.String("stop")
	switch {
	case all || skips:
		onError = yamlout.String(tolerant).Because(comment)
	case conditions != nil:
		variable := p.tolerance.derived("ON_ERROR", "%s if %s, and otherwise stop", tolerant, strings.Join(conditions, " or "))
		variable.StandIn = "stop"
		onError = yamlout.Text(variable)
	}
	return []node{field("on_error", onError), topic.as("dead_letter_topic")}
}
