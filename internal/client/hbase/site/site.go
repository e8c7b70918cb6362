// Package site reads an hbase-site.xml, which is in Hadoop's format.
package site

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/nekton/nekton/internal/textfile"
)

const (
	// maxDepth ends files that include each other.
	maxDepth = 8
	// maxSubstitutions ends properties that refer to each other. It is Hadoop's limit.
	maxSubstitutions = 20
)

// File holds the properties by name. A nil File has none.
type File map[string]property

type property struct {
	value string
	final bool // a later one of the same name does not replace it
}

// element is <configuration>, <property> or <xi:include>.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name"`
	Value     string    `xml:"value"`
	Final     string    `xml:"final"`
	NameAttr  string    `xml:"name,attr"`
	ValueAttr string    `xml:"value,attr"`
	Href      string    `xml:"href,attr"`
	Fallback  *element  `xml:"fallback"`
	Children  []element `xml:",any"`
}

// Read reads a file, and those that it includes.
func Read(path string) (File, error) {
	f := File{}
	if err := f.include(path, 0); err != nil {
		return nil, err
	}
	return f, nil
}

func (f File) include(path string, depth int) error {
	if depth > maxDepth {
		return errors.New("the files include each other")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	root, err := parse(data)
	if err == nil && depth == 0 && root.XMLName.Local != "configuration" {
		err = errNotHadoop
	}
	if err == nil {
		err = f.add(root, filepath.Dir(path), depth)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

var errNotHadoop = errors.New("expected XML with a <configuration> of <property> elements")

func parse(data []byte) (root element, _ error) {
	text, err := textfile.Decode(data)
	if err != nil {
		if text, err = textfile.DecodeLatin1(data); err != nil { // the settings are ASCII, whatever a comment is in
			return root, err
		}
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	err = decoder.Decode(&root)
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok { // whose text may quote a password
		return root, fmt.Errorf("line %d: the XML is not well-formed", syntax.Line)
	} else if err != nil {
		return root, errNotHadoop
	}
	return root, nil
}

func (f File) add(e element, folder string, depth int) error {
	switch e.XMLName.Local {
	case "property":
		if name := strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)); !f[name].final {
			f[name] = property{strings.TrimSpace(cmp.Or(e.Value, e.ValueAttr)), strings.TrimSpace(e.Final) == "true"}
		}
	case "include":
		path := strings.TrimPrefix(e.Href, "file:")
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		err := f.include(path, depth+1)
		if errors.Is(err, os.ErrNotExist) && e.Fallback != nil {
			return f.add(*e.Fallback, folder, depth)
		}
		return err
	default:
		for _, child := range e.Children {
			if err := f.add(child, folder, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

var reference = regexp.MustCompile(`\$\{(?:env\.(\w+)(?::?-([^}$]*))?|([^}$ ]+))\}`)

// Get returns a property, or "". ${name} in it gives another property, and ${env.NAME}
// or ${env.NAME:-default} a variable. As in Hadoop, what gives nothing stays as it is.
func (f File) Get(name string) string {
	value := f[name].value
	for range maxSubstitutions {
		match := reference.FindStringSubmatch(value)
		if match == nil {
			break
		}
		replacement := f[match[3]].value
		if match[1] != "" {
			replacement = cmp.Or(os.Getenv(match[1]), match[2])
		}
		value = strings.Replace(value, match[0], cmp.Or(replacement, match[0]), 1)
	}
	return value
}

// List splits a property at its commas.
func (f File) List(name string) []string {
	return strings.Fields(strings.ReplaceAll(f.Get(name), ",", " "))
}

// IsTrue reads a boolean that is false by default.
func (f File) IsTrue(name string) bool { return strings.EqualFold(f.Get(name), "true") }
