// Package configfile reads the files in which people keep Kafka Connect and
// kafka-transform settings. Its errors give a line and never quote the text,
// which holds secrets.
package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nekton/nekton/internal/textfile"
)

// MaxBytes is the size of the largest file that Read takes.
const MaxBytes = 4 << 20

const maxEntries = 10_000

// Entry is one key with its value.
type Entry struct {
	Key, Value string
	Line       int
	// Unknown is set if the file names a variable but does not hold its value, as
	// with "docker run -e NAME". Value is then a reference to it.
	Unknown bool
	// Substituted is set if a shell or a container runtime fills in a part of the
	// value. That part is spelt as Connect's ${env:NAME}.
	Substituted bool
}

// File is the settings of one connector, worker or kafka-transform.
type File struct {
	// Entries are in the file's order. A key may repeat.
	Entries []Entry
	// Wrapper names what stood around the settings, such as a resource's state.
	Wrapper []string
	// KafkaTransform is set for that tool's environment.
	KafkaTransform bool
	// State is "paused" or "stopped" if the file says that the connector is.
	State string
}

// Options says what is known of a file besides its content.
type Options struct {
	// Path decides, by its extension, about text that is both YAML and properties.
	Path string
	// Name chooses among several connectors or containers in one file.
	Name string
	// Worker asks for a Connect worker's settings.
	Worker bool
}

// Read tells the format from the content.
func Read(data []byte, o Options) (File, error) {
	found, err := o.read(data)
	if err != nil {
		return File{}, err
	}
	file, err := o.choose(found)
	if err = cmp.Or(err, o.check(file)); err != nil {
		return File{}, err
	}
	return file, nil
}

func (o Options) read(data []byte) ([]candidate, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, err := o.decode(data)
	if err != nil {
		return nil, err
	}
	return o.candidates(text)
}

func (o Options) check(file File) error {
	switch {
	case len(file.Entries) == 0:
		return errors.New("the file holds no settings")
	case len(file.Entries) > maxEntries:
		return fmt.Errorf("the file has more than the limit of %d keys", maxEntries)
	case o.Worker && (file.has(connectorClass) || !file.has(workerKey)):
		return o.nothingFound()
	}
	return nil
}

var (
	connectorClass = regexp.MustCompile(`^connector\.class$`)
	workerKey      = regexp.MustCompile(`^(?:bootstrap|group|key|value|header|consumer|producer|admin|security|ssl|sasl|config|offset|status|plugin|rest|connector\.client)\.`)
)

func (f File) has(key *regexp.Regexp) bool {
	return slices.ContainsFunc(f.Entries, func(e Entry) bool { return key.MatchString(e.Key) })
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode returns UTF-8 text whose lines end in "\n". As in Java, a .properties
// file that is not UTF-8 is Latin-1. No other format may be, nor a file that has
// UTF-8 in it too, which Latin-1 would garble.
func (o Options) decode(data []byte) (string, error) {
	decoded, notUTF8 := textfile.Decode(data)
	if notUTF8 == nil {
		return lineEnds.Replace(string(decoded)), nil
	}
	mixed := strings.ContainsFunc(string(data), func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
	decoded, err := textfile.DecodeLatin1(data)
	if text := lineEnds.Replace(string(decoded)); err == nil && !mixed {
		if format, err := o.formatOf(text); err == nil && format == propertiesFormat {
			return text, nil
		}
	}
	return "", notUTF8
}

// candidate is one of the connectors, workers or containers that a file describes.
type candidate struct {
	File
	name string
	// err is why it cannot be read, which matters only if it is chosen.
	err error
}

func (o Options) candidates(text string) ([]candidate, error) {
	format, err := o.formatOf(text)
	if err != nil {
		return nil, err
	}
	switch format {
	case jsonFormat:
		return o.readTree(text, parseJSON)
	case yamlFormat:
		return o.readTree(text, parseYAML)
	case shellFormat:
		return o.readCommands(text)
	case environmentFormat:
		variables, err := readEnvironment(text)
		return o.container("", variables, nil), err
	default:
		entries, err := readProperties(text)
		return []candidate{{File: File{Entries: entries}}}, err
	}
}

func (o Options) choose(found []candidate) (File, error) {
	if len(found) == 0 {
		return File{}, o.nothingFound()
	}
	var names []string
	var chosen []candidate
	for _, c := range found {
		if names = append(names, c.name); len(found) == 1 || o.Name != "" && c.name == o.Name {
			chosen = append(chosen, c)
		}
	}
	switch {
	case len(chosen) == 1:
		return chosen[0].File, chosen[0].err
	case o.Worker:
		return File{}, fmt.Errorf("the file holds %d workers; keep one in a copy of it: %q", len(found), names)
	case len(chosen) > 1:
		return File{}, fmt.Errorf("the file describes %q %d times; keep one in a copy of it", o.Name, len(chosen))
	case found[0].KafkaTransform:
		return File{}, fmt.Errorf("the file holds %d services; choose one with --name: %q", len(found), names)
	}
	return File{}, fmt.Errorf("the file holds %d connectors; choose one with --name: %q", len(found), names)
}

func (o Options) nothingFound() error {
	const containers = "variables as NAME=value lines, or in a docker run command, a Compose service or a Kubernetes container"
	if o.Worker {
		return errors.New("the file holds no worker's settings: expected a .properties file, Strimzi's KafkaConnect, or CONNECT_* " + containers)
	}
	return errors.New("the file holds no connector: expected an object with connector.class or config, Strimzi's KafkaConnector, " +
		"Confluent's Connector, or kafka-transform's " + containers + "; a worker's file goes after --worker")
}
