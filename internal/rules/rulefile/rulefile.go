// Package rulefile reads a file that people write in JSON or in YAML, and gives it as JSON.
// It finds the place of a value in the text, so that an editor can mark it.
package rulefile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/textfile"
)

// File is a parsed file.
type File struct {
	// Text is the file in UTF-8, without a byte order mark. A Span counts its bytes.
	Text []byte
	JSON jsontext.Value

	yaml  *yaml.Node // nil if Text is JSON
	lines []int      // where they start, once a place in YAML has been asked for
}

// SyntaxError is text that cannot be read.
type SyntaxError struct {
	Format  string // "JSON" or "YAML"
	Line    int    // from 1
	Span    Span
	Message string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("not valid %s: line %d: %s", e.Format, e.Line, e.Message)
}

// startOfYAML is a comment, a list item or a key without quotes. All else is taken for
// JSON, so that a slip in JSON is refused, and not read as whatever it means in YAML.
var startOfYAML = regexp.MustCompile(`^\s*(?:#|%YAML|---|-\s|[\[{\s]*[\w.-]+ *:(?:\s|$))`)

// Parse reads JSON or YAML. The order of keys and the digits of numbers stay as they are.
func Parse(data []byte) (*File, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if startOfYAML.Match(text) {
		return parseYAML(text)
	}
	if err := jsondoc.Validate(text); err != nil {
		return nil, jsonError(text, err)
	}
	return &File{Text: text, JSON: bytes.TrimSpace(text)}, nil
}

// jsonError finds the line of an error, which people who edit a file need more than its offset.
func jsonError(text []byte, err error) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true))
	cause := decoder.SkipValue()
	offset, message := len(text)-len(bytes.TrimLeft(text[decoder.InputOffset():], whiteSpace)), err.Error()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
		offset, message = int(syntax.ByteOffset), syntax.Err.Error()
	}
	return &SyntaxError{"JSON", 1 + bytes.Count(text[:offset], []byte("\n")), CharacterAt(text, offset), message}
}
