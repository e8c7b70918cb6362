package playground

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/rulefile"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// checkWhole refuses to make tests of work that is not all readable.
func (t *trial) checkWhole() error {
	switch {
	case t.Stopped != "":
		return errors.New("the work is past a limit of the playground")
	case t.set == nil || slices.ContainsFunc(t.problems, func(p problem) bool { return p.Tone == isError && p.Field != inRules }):
		return errors.New("write some rules, and mend the errors")
	case len(t.Documents) == 0:
		return errors.New("tests are made of the documents, so add one")
	}
	return nil
}

func (t *trial) headers() map[string]string {
	headers := map[string]string{}
	for _, h := range t.around.Headers {
		headers[h.Key] = string(h.Value)
	}
	return headers
}

func writeYAML[T any](comment string, file T) ([]byte, error) {
	text, err := json.Marshal(file, json.Deterministic(true), jsontext.AllowDuplicateNames(true))
	if len(text) > mostDownloadBytes {
		return nil, fmt.Errorf("the tests would take more than %d MiB, so keep fewer documents", mostDownloadBytes>>20)
	}
	if err == nil {
		text, err = rulefile.ToYAML(text)
	}
	return append([]byte(comment), text...), err
}

// testedRules is the rule file with a test for each document, beside those that it has.
func (t *trial) testedRules() ([]byte, error) {
	type test struct {
		Name     string            `json:"name"`
		Document jsontext.Value    `json:"document"`
		Key      string            `json:"key,omitempty"`
		Topic    string            `json:"topic,omitempty"`
		Headers  map[string]string `json:"headers,omitempty"`
		Emits    []jsontext.Value  `json:"emits"`
	}
	if err := t.checkWhole(); err != nil {
		return nil, err
	}
	tests := slices.Clone(t.file.Tests)
	for _, d := range t.Documents {
		if d.Failure != nil {
			return nil, fmt.Errorf("document %d fails, and a pipeline would refuse rules with such a test", d.Number)
		}
		if d.Kind != "" {
			continue
		}
		added := test{Name: fmt.Sprintf("document %d", d.Number), Document: d.json, Key: string(t.around.Key), Topic: t.around.Topic, Headers: t.headers()}
		for _, result := range d.Emits {
			added.Emits = append(added.Emits, result.JSON)
		}
		text, err := json.Marshal(added, json.Deterministic(true), jsontext.AllowDuplicateNames(true))
		if err != nil {
			return nil, err
		}
		tests = append(tests, text)
	}
	return writeYAML("# A pipeline refuses this file, at start-up or on a reload, unless its tests pass.\n",
		map[string][]jsontext.Value{"rules": t.file.Rules, "tests": tests})
}

// The parts of a unit test, as Benthos names them.
type (
	unitTestFile struct {
		Pipeline struct {
			Processors []map[string]processor `json:"processors"`
		} `json:"pipeline"`
		Tests []unitTest `json:"tests"`
	}
	processor struct {
		ruleset.Settings
		// Rules is the text as it was typed. From a YAML list, the keys of templates would come out sorted.
		Rules string `json:"rules"`
	}
	unitTest struct {
		Name    string          `json:"name"`
		Input   []input         `json:"input_batch"`
		Outputs [][]expectation `json:"output_batches"`
	}
	input struct {
		Content  string            `json:"content"`
		Metadata map[string]string `json:"metadata,omitempty"`
	}
	expectation struct {
		Content  string            `json:"content_equals"`
		Metadata map[string]string `json:"metadata_equals,omitempty"`
		Bloblang string            `json:"bloblang"`
	}
)

// unitTest is a pipeline with the rules, and a test that pins what each document gives now.
func (t *trial) unitTest() ([]byte, error) {
	metadata := t.headers()
	if err := t.checkWhole(); err != nil {
		return nil, err
	}
	if t.failedTests != nil {
		return nil, errors.New("a pipeline would refuse the rules, so mend their tests")
	}
	for name := range metadata {
		if record.Reserved(name) {
			return nil, fmt.Errorf("a unit test cannot give a header the reserved name %q", name)
		}
	}
	if t.around.Key != nil {
		metadata[record.MetaKey] = string(t.around.Key)
	}
	if t.around.Topic != "" {
		metadata[record.MetaTopic] = t.around.Topic
	}
	var file unitTestFile
	file.Pipeline.Processors = []map[string]processor{{"rules_transform": {t.settings.WithoutDefaults(), string(t.file.Text)}}}
	for _, d := range t.Documents {
		file.Tests = append(file.Tests, d.unitTest(metadata))
	}
	return writeYAML("# Run this with: nekton test rules_test.yaml\n", file)
}

func (d *document) unitTest(metadata map[string]string) unitTest {
	outcome := "emits " + count(len(d.Emits), "message")
	var batch []expectation
	for _, result := range d.Emits {
		e := expectation{Content: string(result.JSON), Bloblang: fmt.Sprintf("@nekton_rule_index == %d", result.Rule.Index)}
		if result.Topic != "" {
			e.Metadata = map[string]string{record.MetaTopic: result.Topic}
		}
		batch = append(batch, e)
	}
	if d.Failure != nil {
		outcome, batch = "fails", []expectation{{Content: string(d.json), Bloblang: "errored()"}}
	}
	test := unitTest{Name: fmt.Sprintf("document %d %s", d.Number, outcome), Input: []input{{string(d.json), metadata}}}
	if batch != nil {
		test.Outputs = [][]expectation{batch}
	}
	return test
}
