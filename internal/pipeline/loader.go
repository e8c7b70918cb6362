// Package pipeline reads pipeline files as Benthos will, so that they can be checked
// first. It refuses a file that Benthos would misread, and knows where the secrets are.
package pipeline

import (
	"errors"
	"os"

	"gopkg.in/yaml.v3"
)

// Loader reads the files of one process. Its zero value is ready for use. Once its
// templates are added, it is safe for concurrent use.
type Loader struct {
	// SecretsDir holds a file for each variable that the environment does not set.
	SecretsDir string

	templates map[string]*template // by type and name
	secrets   knownSecrets
}

// Role says how Benthos will use a file.
type Role int

const (
	// Config is the file of "nekton run", a resource file, or the -o file of "nekton streams".
	Config Role = iota
	// Stream is one of the pipelines of "nekton streams".
	Stream
	// Undecided may become either, as under "nekton lint". What stops only "run" is then a warning.
	Undecided
	// PostedResource is one that was sent to the API.
	PostedResource
)

// Source is a file, and how to read it.
type Source struct {
	Path      string
	Text      string // as written and not decoded, so that Benthos lints what it would run
	Role      Role
	Overrides []string // each a --set path=value
	// UnsetIsEmpty is for --chilled. Otherwise Benthos refuses a variable that is not set.
	UnsetIsEmpty bool
	// Literal is for text in which Benthos substitutes no variables.
	Literal bool

	variables map[string]string // in place of the environment's
}

// Load reads the file at source.Path.
func (l *Loader) Load(source Source) (*File, error) {
	text, err := os.ReadFile(source.Path)
	if err != nil {
		return nil, err
	}
	source.Text = string(text)
	return l.Parse(source)
}

// Parse is Load for text that is at hand.
func (l *Loader) Parse(source Source) (*File, error) {
	return l.parseEdited(source, func(*document) error { return nil })
}

// Parse reads a pipeline that needs no templates and no secrets folder.
func Parse(path, text string, overrides []string) (*File, error) {
	return new(Loader).Parse(Source{Path: path, Text: text, Overrides: overrides})
}

func (l *Loader) parseEdited(source Source, edit func(*document) error) (file *File, err error) {
	d, err := l.decode(source)
	if err == nil {
		err = edit(d)
	}
	if err == nil {
		file, err = l.build(d)
	}
	if err != nil {
		return nil, inFile(source.Path, err)
	}
	l.learnSecrets(file)
	return file, nil
}

func (l *Loader) learnSecrets(file *File) {
	for _, v := range file.values {
		for _, secret := range v.secrets() {
			l.secrets.add(secret)
		}
	}
}

func (l *Loader) build(d *document) (*File, error) {
	root, err := rootField()
	if err != nil {
		return nil, err
	}
	if d.root.Kind != yaml.MappingNode {
		return nil, errors.New("expected fields such as input and output")
	}
	w := &walker{loader: l, file: &File{document: *d}}
	if err := w.walk(d.root, place{field: root}); err != nil {
		return nil, err
	}
	switch d.Role {
	case Config, Undecided:
		w.file.checkAnchors()
	case Stream:
		w.file.keepStream()
	}
	for _, node := range w.merges {
		removeKey(node, "<<")
	}
	w.file.findLeftovers()
	return w.file, nil
}
