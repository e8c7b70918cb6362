package playground

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/rulefile"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// readSettings reports whether there is a dialect to go on with.
func (t *trial) readSettings() bool {
	t.settings = ruleset.DefaultSettings()
	var file *rulefile.File
	var err error
	if !t.work.isBlank(inSettings) {
		if file, err = rulefile.Parse(t.work.text(inSettings)); err == nil && file.JSON.Kind() != 'n' {
			err = decodeSettings(file.JSON, &t.settings)
		}
	}
	if err = cmp.Or(err, checkLimits(t.settings, len(t.work[inRules]))); err == nil {
		t.dialect, err = t.settings.Dialect()
	}
	if err != nil {
		t.report(isError, inSettings, file, err)
	}
	return err == nil
}

// checkLimits refuses the settings that multiply the work that the rules make.
func checkLimits(s ruleset.Settings, rulesBytes int) error {
	fields := len(s.Query.DefaultFields) // each word becomes a clause for each of them
	for _, group := range s.Query.FieldGroups {
		fields = max(fields, len(group.Fields))
	}
	if fields*rulesBytes > mostTextBytes {
		return fmt.Errorf("with a list of %d fields, the playground takes up to %d bytes of rules", fields, mostTextBytes/fields)
	}
	x := s.Syntax
	if max(len(x.Start), len(x.End), len(x.FieldSeparator), len(x.MetaPrefix), len(x.ThisIdentifier), len(x.CommandPrefix)) > longestDelimiter {
		return fmt.Errorf("the playground takes up to %d bytes in each part of syntax", longestDelimiter)
	}
	return nil
}

func decodeSettings(text jsontext.Value, settings *ruleset.Settings) error {
	err := json.Unmarshal(text, settings, json.RejectUnknownMembers(true))
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	bad := &ruleset.SettingError{Path: slices.Collect(semantic.JSONPointer.Tokens())}
	switch {
	case len(bad.Path) == 0:
		return errors.New("the settings must be names with values, such as extended_rules: true")
	case errors.Is(err, json.ErrUnknownName):
		bad.Err = errors.New("there is no such setting here; see the reference, and put those of queries under query")
	default:
		bad.Err = fmt.Errorf("it cannot be %s", jsondoc.Describe(semantic.JSONKind))
	}
	return bad
}

func (t *trial) readRules() {
	if t.work.isBlank(inRules) {
		return
	}
	file, err := ruleset.Parse(t.work.text(inRules))
	switch {
	case err != nil && strings.Contains(t.work[inRules], "rules_transform"):
		err = fmt.Errorf(`%w; to try a pipeline, run "nekton rules --serve localhost:4196 pipeline.yaml"`, err)
	case err == nil && len(file.Rules) > mostRules:
		err = fmt.Errorf(`the playground takes up to %d rules; "nekton rules" without --serve takes more`, mostRules)
	}
	if err != nil {
		t.report(isError, inRules, nil, err)
		return
	}
	if t.set, err = t.dialect.Build(file); err != nil {
		t.report(isError, inRules, file.File, err)
		return
	}
	t.file = file
	if t.failedTests = t.set.Verify(); t.failedTests != nil {
		t.report(isError, inRules, file.File, t.failedTests)
	}
	for _, warning := range t.set.Warnings {
		t.report(isWarning, inRules, file.File, warning)
	}
}

// readRecord reads what stands around every document.
func (t *trial) readRecord() {
	if t.around.Topic = strings.TrimSpace(t.work[inTopic]); t.work[inKey] != "" {
		t.around.Key = []byte(t.work[inKey])
	}
	start := 0
	for line := range strings.Lines(t.work[inHeaders]) {
		at := rulefile.Span{Start: start, End: start + len(strings.TrimRight(line, "\r\n"))}
		start += len(line)
		switch name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); {
		case name == "" && !ok:
		case !ok:
			t.add(problem{Tone: isError, Field: inHeaders, Message: "write each header on a line of its own, as name: value"}, &at)
		default:
			t.around.Headers = append(t.around.Headers, record.Header{Key: strings.TrimSpace(name), Value: []byte(strings.TrimSpace(value))})
		}
	}
}

// readDocuments keeps those before an error.
func (t *trial) readDocuments() {
	text := t.work.text(inDocuments)
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true))
	for {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return
		}
		subject, end := fmt.Sprintf("document %d", len(t.Documents)+1), int(decoder.InputOffset())
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			end, err = int(syntax.ByteOffset), syntax.Err
		}
		if err != nil {
			at := rulefile.CharacterAt(text, end)
			t.add(problem{Tone: isError, Field: inDocuments, Subject: subject, Message: "not valid JSON: " + err.Error()}, &at)
			return
		}
		at := rulefile.Span{Start: end - len(value), End: end}
		if len(t.Documents) == mostDocuments {
			t.add(problem{Tone: isWarning, Field: inDocuments, Subject: subject, Message: fmt.Sprintf("only the first %d documents are tried", mostDocuments)}, &at)
			return
		}
		t.Documents = append(t.Documents, &document{Number: len(t.Documents) + 1, json: text[at.Start:at.End]})
	}
}
