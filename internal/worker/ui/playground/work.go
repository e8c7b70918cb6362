package playground

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/rulefile"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/textfile"
)

// The limits on size. "nekton rules" has the far larger ones of a pipeline.
const (
	mostTextBytes     = 256 << 10 // of the rules, and of the documents
	mostSettingBytes  = 16 << 10  // of each other field
	mostRules         = 500
	longestDelimiter  = 32
	mostDocuments     = 50
	mostResultBytes   = 256 << 10
	mostEmittedBytes  = 4 << 20 // for all documents
	mostDownloadBytes = 1 << 20 // as JSON; the YAML library needs hundreds of times that in memory
)

// The fields of the form.
const (
	inRules     = "rules"
	inSettings  = "settings"
	inDocuments = "documents"
	inKey       = "key"
	inTopic     = "topic"
	inHeaders   = "headers"
)

// Work is all that a person has typed, by the name of its field.
type Work map[string]string

var fieldLimits = []struct {
	name  string
	bytes int
}{
	{inRules, mostTextBytes}, {inSettings, mostSettingBytes}, {inDocuments, mostTextBytes},
	{inKey, mostSettingBytes}, {inTopic, mostSettingBytes}, {inHeaders, mostSettingBytes},
}

func workOf(form url.Values) Work {
	w := Work{}
	for _, field := range fieldLimits {
		w[field.name] = form.Get(field.name)
	}
	return w
}

func example() Work {
	rules, _ := files.ReadFile("example/rules.yaml") // both are embedded
	documents, _ := files.ReadFile("example/orders.json")
	return Work{inRules: string(rules), inDocuments: string(documents)}
}

// NewWork is the work of someone who has files already. Without rules, it starts from the example.
func NewWork(rules []byte, settings ruleset.Settings, documents [][]byte, around record.Record) (Work, error) {
	w := Work{}
	if rules == nil {
		w = example()
	} else if err := w.add(inRules, rules); err != nil {
		return nil, err
	}
	for _, file := range documents {
		if err := w.add(inDocuments, file); err != nil {
			return nil, err
		}
	}
	changed, err := json.Marshal(settings.WithoutDefaults(), json.Deterministic(true))
	if err == nil && string(changed) != "{}" {
		changed, err = rulefile.ToYAML(changed)
		w[inSettings] = string(changed)
	}
	w[inKey], w[inTopic] = string(around.Key), around.Topic
	for _, h := range around.Headers {
		w[inHeaders] += h.Key + ": " + string(h.Value) + "\n"
	}
	if err == nil {
		_, err = w.checkSize()
	}
	return w, err
}

func (w Work) add(field string, file []byte) error {
	text, err := textfile.Decode(file)
	if err != nil {
		return fmt.Errorf("the %s: %w", field, err)
	}
	w[field] += strings.TrimSuffix(string(text), "\n") + "\n"
	return nil
}

func (w Work) checkSize() (field string, err error) {
	for _, limit := range fieldLimits {
		if len(w[limit.name]) > limit.bytes {
			return limit.name, fmt.Errorf(`the playground takes up to %s of %s; "nekton rules" without --serve takes more`, humanize.IBytes(uint64(limit.bytes)), limit.name)
		}
		if !utf8.ValidString(w[limit.name]) {
			return limit.name, fmt.Errorf("the %s must be UTF-8 text", limit.name)
		}
	}
	return "", nil
}

func (w Work) fingerprint() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", w)))
}

// text returns a field without a byte order mark, as the parsers count it.
func (w Work) text(field string) []byte { return []byte(strings.TrimPrefix(w[field], "\ufeff")) }

func (w Work) isBlank(field string) bool { return len(bytes.TrimSpace(w.text(field))) == 0 }
