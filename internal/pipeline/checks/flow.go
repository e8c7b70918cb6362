package checks

import (
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline"
)

const catchAfterObfuscate = "catch-after-obfuscate"

// reach is what has been met on any path through one pipeline.
type reach struct {
	unseen      bool // a component whose inside is not known before it runs
	failFast    bool // a broker that may answer before all its outputs have
	allowsCatch bool
}

// flow follows records through one pipeline. It is copied where the path forks.
type flow struct {
	report *Report
	reach  *reach
	files  []*pipeline.File
	inside []*pipeline.Component // the components around the current one

	// What the input is.
	behindKafka   bool
	alwaysStops   bool // every kafka input has on_error: stop
	everStops     bool
	noDeadLetters bool

	// What has happened to the records so far.
	passed          []string            // processors, by name
	qlikUnwrap      *pipeline.Component // the latest qlik_extract_new_record_state
	maskIsSkippable bool                // an obfuscate stands where failed records go round it
	routed          bool                // rules have chosen their topics
	screened        bool                // reject_errored has removed the failed ones
}

func (f *flow) follow(file *pipeline.File, complete bool) {
	f.alwaysStops = true
	inputs := file.Section("input")
	for _, input := range inputs {
		f.input(input)
	}
	for _, buffer := range file.Section("buffer") {
		if buffer.Name != "none" {
			f.refuseBehindKafka(buffer, "buffer", "a buffer acknowledges records before they are written, so a crash loses them; remove it, since Kafka is the buffer")
		}
	}
	f.processors(file.Section("pipeline"))
	outputs := file.Section("output")
	for _, output := range outputs {
		f.output(output)
	}
	if len(outputs) == 0 && f.behindKafka && complete {
		// Under lint it may be a fragment, such as "nekton convert --transforms-only" writes.
		f.report.add(inputs[0], file.Role != pipeline.Undecided, "unguarded-output",
			"with no output, failed records would be printed and acknowledged, so run refuses this; add one, such as reject_errored around stdout")
	}
}

func (f *flow) input(c *pipeline.Component) {
	defer f.enter(c)()
	for _, child := range f.children(c, "input") {
		f.input(child)
	}
	if c.Name == "kafka" && !c.IsTemplate() {
		onError := strings.ToLower(c.Text("on_error"))
		stops := onError == "" || onError == string(fault.Stop)
		f.behindKafka, f.alwaysStops, f.everStops = true, f.alwaysStops && stops, f.everStops || stops
		f.noDeadLetters = f.noDeadLetters || c.Text("dead_letter_topic") == ""
	} else if !c.IsTemplate() && (batches(c, "policy") || batches(c, "batching")) {
		f.warnBehindKafka(c, "rebatching", "the kafka input sends a partition's next batch only when the last is written, so a batch here may never fill; use the input's own batching")
	}
	f.processors(c.ChildrenOf("processor"))
}

// children returns the components of a type in c, or the one that c stands for.
func (f *flow) children(c *pipeline.Component, componentType string) []*pipeline.Component {
	if c.Expansion != nil {
		return []*pipeline.Component{c.Expansion}
	}
	f.reach.unseen = f.reach.unseen || c.IsTemplate() || c.Name == "dynamic"
	if c.Name != "resource" || c.Type != componentType {
		return c.ChildrenOf(componentType)
	}
	for _, file := range f.files {
		for _, resource := range file.Section(componentType + "_resources") {
			if resource.Label == c.Text() && !slices.Contains(f.inside, resource) {
				return []*pipeline.Component{resource}
			}
		}
	}
	f.reach.unseen = true
	return nil
}

func (f *flow) enter(c *pipeline.Component) (leave func()) {
	outer := f.inside
	f.inside = append(slices.Clip(outer), c)
	return func() { f.inside = outer }
}

// within reports whether the current component lies in one of this type and name.
func (f *flow) within(componentType, name string) bool {
	return slices.ContainsFunc(f.inside[:len(f.inside)-1], func(c *pipeline.Component) bool {
		return c.Type == componentType && c.Name == name
	})
}

func (f *flow) after(processor string) bool { return slices.Contains(f.passed, processor) }

func (f *flow) refuseBehindKafka(c *pipeline.Component, rule, text string) {
	if f.behindKafka {
		f.report.add(c, true, rule, text)
	}
}

func (f *flow) warnBehindKafka(c *pipeline.Component, rule, text string) {
	if f.behindKafka {
		f.report.add(c, false, rule, text)
	}
}

// batches reports whether a batch policy under key does anything.
func batches(c *pipeline.Component, key string) bool {
	return slices.ContainsFunc([]string{"count", "byte_size", "period", "check"}, func(limit string) bool {
		value := c.Text(key, limit)
		return value != "" && value != "0"
	})
}
