package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/pipeline"
)

func (f *flow) processors(processors []*pipeline.Component) {
	for _, c := range processors {
		leave := f.enter(c)
		f.processor(c)
		f.passed, f.screened = append(slices.Clip(f.passed), c.Name), false
		f.processors(f.children(c, "processor"))
		leave()
	}
}

func (f *flow) processor(c *pipeline.Component) {
	switch c.Name {
	case "archive":
		f.refuseBehindKafka(c, "archive", "archive hides failed records, and blames a failure on the wrong one; remove it and let the output write the batch")
	case "catch":
		f.catch(c)
	case "split", "group_by", "group_by_value":
		f.warnBehindKafka(c, "split", c.Name+" sends its batches at the same time, so they can overtake each other; use the input's batching instead")
	case "mapping", "mutation", "bloblang":
		if dropsMessage(c.Text()) && !mentionsFailure(c.Text()) && !f.passesOverFailed() {
			f.warnBehindKafka(c, "unguarded-delete", "deleted() also drops, and so acknowledges, a record that has failed; add !errored() to its condition")
		}
	case "http":
		if !f.alwaysStops && !f.within("processor", "retry") {
			f.warnBehindKafka(c, "unretried-request", "an outage makes http fail each record, which on_error then skips or dead-letters; put it inside a retry processor")
		}
	case "qlik_extract_new_record_state":
		f.qlikUnwrap = c
	case "rules_transform":
		f.routed = f.routed || choosesTopics(c)
	case "obfuscate":
		f.obfuscate(c)
	}
}

func (f *flow) catch(c *pipeline.Component) {
	switch {
	case f.behindKafka && f.after("obfuscate"):
		f.reach.allowsCatch = f.reach.allowsCatch || allowed(c.File, catchAfterObfuscate)
		f.report.add(c, true, catchAfterObfuscate, "catch passes on a record that obfuscate failed to mask, as cleartext; remove it and use the input's on_error")
	case f.maskIsSkippable:
		f.report.add(c, false, catchAfterObfuscate, "a failed record goes round an obfuscate that is inside try or switch, and catch passes it on as cleartext; move obfuscate out")
	default:
		f.warnBehindKafka(c, "catch", "catch clears a failure, so the record is written as it then is and on_error never sees it; remove it unless it repairs the record")
	}
}

func (f *flow) obfuscate(c *pipeline.Component) {
	f.maskIsSkippable = f.maskIsSkippable || f.within("processor", "try") || f.within("processor", "switch")
	if f.isHiddenFromWhen() {
		f.report.add(c, false, "hidden-obfuscate", "connect_when does not see an obfuscate in a resource or a template, so a record that has already failed keeps its cleartext; write it in place")
	}
	if f.after("json_chunks") {
		f.report.add(c, true, "obfuscate-order", "after json_chunks the fields are text inside chunks, and stay unmasked; move obfuscate before json_chunks")
	}
	for _, field := range c.List("fields") {
		if f.after("flatten") && leadsIntoAnObject(field.Value) {
			f.report.add(c, true, "obfuscate-order", "after flatten the path "+field.Value+" matches nothing, so the field stays unmasked; move obfuscate before flatten")
		}
	}
}

// isHiddenFromWhen reports whether a resource or a template lies between a connect_when and the current component.
func (f *flow) isHiddenFromWhen() bool {
	when := slices.IndexFunc(f.inside, func(c *pipeline.Component) bool { return c.Name == "connect_when" })
	return when >= 0 && slices.ContainsFunc(f.inside[when:], func(c *pipeline.Component) bool { return c.Name == "resource" || c.IsTemplate() })
}

// leadsIntoAnObject reports whether an obfuscation path has more than one step.
func leadsIntoAnObject(path string) bool {
	path = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(path), "$"), ".")
	return !oneStep.MatchString(path)
}

var oneStep = regexp.MustCompile(`^(?:[^.\[]*|\['[^']*'\]|\["[^"]*"\])$`)

// passesOverFailed reports whether failed messages never reach the current processor.
func (f *flow) passesOverFailed() bool {
	for i, outer := range f.inside[:len(f.inside)-1] {
		// A switch's cases are a list, whose index follows its name in the path.
		index, _, _ := strings.Cut(strings.TrimPrefix(f.inside[i+1].Path, outer.Path+".switch."), ".")
		if outer.Type == "processor" && (outer.Name == "try" || outer.Name == "catch" || mentionsFailure(outer.Text(index, "check"))) {
			return true
		}
	}
	return false
}
