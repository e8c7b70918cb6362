package ruleset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/rules/rulefile"
)

// Read reads a rule file, up to the limit on its size.
func Read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, jsondoc.MaxBytes+1))
	if len(data) > jsondoc.MaxBytes {
		return nil, fmt.Errorf("the rules are larger than the limit of %d MiB", jsondoc.MaxBytes>>20)
	}
	return data, err
}

// ReadFile is Read for a path.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file)
}

// File is a rule file that has been taken apart: a list of rules, or an object with
// "rules" and "tests".
type File struct {
	*rulefile.File
	Rules, Tests []jsontext.Value

	rulesPath []string
}

// Parse reads a rule file in JSON or YAML.
func Parse(data []byte) (*File, error) {
	parsed, err := rulefile.Parse(data)
	if syntax, ok := errors.AsType[*rulefile.SyntaxError](err); ok {
		return nil, fmt.Errorf("the rules are %w", syntax)
	}
	if err != nil {
		return nil, err
	}
	f, rules := &File{File: parsed}, parsed.JSON
	if members, _ := jsondoc.Members(nil, parsed.JSON); jsondoc.Find(members, "rules") != nil {
		if err := checkKeys(members, "rules", "tests"); err != nil {
			return nil, err
		}
		f.rulesPath, rules = []string{"rules"}, jsondoc.Find(members, "rules")
		if f.Tests, err = elements(jsondoc.Find(members, "tests")); err != nil {
			return nil, fmt.Errorf("tests: %w", err)
		}
	}
	if rules.Kind() != '[' {
		return nil, fmt.Errorf(`the rules must be a JSON array or a YAML list, such as [{"query": "a:1", "template": {}}], not %s`, jsondoc.Describe(rules.Kind()))
	}
	f.Rules, err = elements(rules)
	return f, err
}

// checkKeys refuses what would leave a test unread, and the rules unguarded.
func checkKeys(members []jsondoc.Member, known ...string) error {
	var keys [][]byte
	for _, m := range members {
		key := jsondoc.Text(m.Name)
		if keys = append(keys, key); !slices.Contains(known, string(key)) {
			return fmt.Errorf("the key %.100q is not one of %s", key, strings.Join(known, ", "))
		}
	}
	if key := jsondoc.Repeated(keys); key != nil {
		return fmt.Errorf("the key %q occurs twice", key)
	}
	return nil
}

// elements takes null and nothing for an empty array.
func elements(array jsontext.Value) (values []jsontext.Value, err error) {
	if array == nil || array.Kind() == 'n' {
		return nil, nil
	}
	err = jsondoc.Read(array, func(r *jsondoc.Reader) error {
		return r.Array(func() error {
			value, err := r.Raw()
			values = append(values, value)
			return err
		})
	})
	return values, err
}
