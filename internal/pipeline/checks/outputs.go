package checks

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/pipeline"
)

// forwarding lists the outputs that only pass records on to other outputs.
var forwarding = []string{"broker", "drop_on", "fallback", "reject", "reject_errored", "resource", "retry", "switch"}

// output has a value receiver, so that one branch's processors do not count for
// the next.
func (f flow) output(c *pipeline.Component) {
	f.enter(c)
	f.processors(c.ChildrenOf("processor"))
	_, ours := c.Ours()
	switch {
	case c.Expansion != nil:
	case ours:
		f.ownOutput(c)
	case slices.Contains(forwarding, c.Name):
		f.forwardingOutput(c)
	case !f.screened:
		f.refuseBehindKafka(c, "unguarded-output", c.Name+" writes and acknowledges records whose processing failed; wrap it in reject_errored, after any processors")
	}
	if c.Name == "inproc" { // it leads to another stream, which may have such a broker
		f.reach.failFast = true
	}
	if !ours && c.Expansion == nil && batches(c, "batching") {
		f.refuseBehindKafka(c, "output-batching", "an output's batching loses track of which record failed, and is not flushed at shutdown; use the input's batching instead")
	}
	for _, child := range f.children(c, "output") {
		f.output(child)
	}
}

func (f *flow) ownOutput(c *pipeline.Component) {
	if c.Name == "hbase" && !f.behindKafka && f.files[0].Section("input") != nil && c.Text("max_in_flight") != "1" {
		f.report.add(c, false, "unordered-input", "only the kafka input keeps batches in order, so an older change can overwrite a newer one; set max_in_flight: 1 here, and threads: 1 in pipeline")
	}
	if c.Name == "kafka" {
		f.rulesBeforeKafka(c)
	}
	if c.Name == "ems" {
		f.emsFileSize(c)
		f.qlikBeforeEMS(c)
	}
	if f.everStops && f.within("output", "fallback") && !f.isLastResort(c) {
		f.warnBehindKafka(c, "fallback", "under on_error: stop, "+c.Name+" holds back all that follows a bad record, and fallback sends those good records to the next output; use on_error: dead_letter instead")
	}
	if strings.EqualFold(c.Text("on_failed_mapping"), "dlq") && (!f.behindKafka || f.noDeadLetters) && f.files[0].Section("input") != nil {
		f.report.add(c, true, "", c.Name+": on_failed_mapping: dlq needs a kafka input with a dead_letter_topic")
	}
}

func (f *flow) isLastResort(c *pipeline.Component) bool {
	outer := f.inside[:len(f.inside)-1]
	for outer[len(outer)-1].Expansion == c {
		c, outer = outer[len(outer)-1], outer[:len(outer)-1]
	}
	siblings := outer[len(outer)-1].ChildrenOf("output")
	return outer[len(outer)-1].Name == "fallback" && siblings[len(siblings)-1] == c
}

func (f *flow) forwardingOutput(c *pipeline.Component) {
	const useSwitch = "; use a switch output whose cases have continue: true"
	switch c.Name {
	case "reject_errored":
		f.screened = true
	case "drop_on":
		f.warnBehindKafka(c, "drop-on", "drop_on acknowledges records that were not written; remove it and use the input's on_error")
	case "retry":
		f.warnBehindKafka(c, "retry-output", "retry repeats a bad record for ever, and goes on after its partition is given up; remove it, since the input retries")
	case "switch":
		catchAll := slices.ContainsFunc(c.List("cases"), func(item *yaml.Node) bool {
			check := pipeline.Lookup(item, "check")
			return check == nil || slices.Contains([]string{"", "true"}, strings.TrimSpace(check.Value))
		})
		if !catchAll && !strings.EqualFold(c.Text("strict_mode"), "true") {
			f.warnBehindKafka(c, "unmatched-switch", "a record that matches no case is dropped and acknowledged, even a failed one; set strict_mode: true or add a case without a check")
		}
	case "broker":
		switch pattern := strings.ToLower(c.Text("pattern")); {
		case strings.HasSuffix(pattern, "fail_fast"):
			f.reach.failFast = true
			if !f.alwaysStops {
				f.refuseBehindKafka(c, "fail-fast", pattern+" reports one output's failure and discards the others' results, so on_error can skip past unwritten records"+useSwitch)
			}
		case pattern == "", strings.HasPrefix(pattern, "fan_out"):
			f.warnBehindKafka(c, "fan-out", "fan_out never reports a failure, so a bad record blocks its partition for ever"+useSwitch)
		}
	}
}
