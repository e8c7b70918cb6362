package rules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/rules/template"
	processor "github.com/nekton/nekton/processors/rules"
)

// A source is a rule file, and the settings to read it with.
type source struct {
	name     string // for errors; empty for the flags' rule
	file     []byte // nil if the command line names none
	settings ruleset.Settings
}

// readSource takes the flags' rule or the first file, and returns the files that remain.
func readSource(c *cli.Context, files []string) (s source, rest []string, err error) {
	s.settings = ruleset.DefaultSettings()
	hasRule := c.IsSet("query") || c.IsSet("template")
	if !hasRule && len(files) > 0 {
		if err := s.readFile(c, files[0]); err != nil {
			return s, nil, err
		}
		files = files[1:]
	}
	if err = applyFlags(c, &s.settings); err == nil && hasRule {
		s.file, err = singleRule(c, s.settings.Syntax)
	}
	return s, files, err
}

// pipelineKey spots a pipeline, whose YAML may not parse until its variables are filled in.
var pipelineKey = regexp.MustCompile(`(?m)^["']?(?:input|pipeline|output|\w+_resources)["']? *:|\brules_transform["']? *:`)

func (s *source) readFile(c *cli.Context, path string) (err error) {
	s.name = path
	if s.file, err = ruleset.ReadFile(path); err != nil {
		return err
	}
	if isPipeline(s.file) {
		return s.readPipeline(c, path)
	}
	if c.IsSet("processor") || c.IsSet("set") || c.IsSet("resources") {
		return fmt.Errorf("%s is not a pipeline, so --processor, --set and --resources do not apply", path)
	}
	return nil
}

func isPipeline(file []byte) bool {
	if !pipelineKey.Match(jsondoc.TrimBOM(file)) {
		return false
	}
	_, err := ruleset.Parse(file) // a rule may hold any text
	return err != nil
}

func (s *source) readPipeline(c *cli.Context, path string) error {
	setup, err := cliargs.OpenPipeline(c, path)
	if err != nil {
		return err
	}
	chosen, err := chooseProcessor(setup, c.String("processor"))
	if err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	s.name = chosen.String()
	parsed, err := chosen.Parsed()
	if err == nil {
		s.settings, s.file, err = processor.Load(c.Context, parsed)
	}
	return s.named(err)
}

func (s *source) named(err error) error {
	if err == nil || s.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// chooseProcessor takes a label or a path, which it needs only if there are several.
func chooseProcessor(setup *pipeline.Setup, wanted string) (*pipeline.Component, error) {
	var all []*pipeline.Component
	var names []string
	for _, file := range setup.Files() {
		pipeline.Walk(file.Components, func(c *pipeline.Component) {
			if c.Type == "processor" && c.Name == "rules_transform" {
				all, names = append(all, c), append(names, cmp.Or(c.Label, c.Path))
			}
		})
	}
	i := slices.IndexFunc(all, func(c *pipeline.Component) bool { return c.Label == wanted || c.Path == wanted })
	switch {
	case len(all) == 0:
		return nil, errors.New("has neither a list of rules nor a pipeline with a rules_transform")
	case wanted == "" && len(all) == 1:
		return all[0], nil
	case wanted == "":
		return nil, fmt.Errorf("has more than one rules_transform; choose with --processor: %s", strings.Join(names, ", "))
	case i < 0:
		return nil, fmt.Errorf("has no rules_transform %q; it has %s", wanted, strings.Join(names, ", "))
	}
	return all[i], nil
}

var looksLikeJSON = regexp.MustCompile(`^\s*(\{\s*"|\[|")`)

func singleRule(c *cli.Context, syntax template.Syntax) ([]byte, error) {
	query := "*:*"
	if c.IsSet("query") {
		query = c.String("query")
	}
	this := syntax.Start + syntax.MetaPrefix + syntax.ThisIdentifier + syntax.End
	body := []byte(cmp.Or(c.String("template"), this))
	if err := jsondoc.Validate(body); err != nil {
		if looksLikeJSON.Match(body) && !bytes.HasPrefix(body, []byte(syntax.Start)) {
			return nil, fmt.Errorf("--template: %w", err)
		}
		body = jsondoc.AppendString(nil, body) // bare text needs no second pair of quotes
	}
	return fmt.Appendf(nil, `[{"query": %s, "template": %s}]`, jsondoc.AppendString(nil, query), body), nil
}
