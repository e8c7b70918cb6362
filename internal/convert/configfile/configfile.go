// Package configfile reads the files in which people keep Kafka Connect and
// kafka-transform settings. Its errors give a line and never quote the text,
// which holds secrets.
package configfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nekton/nekton/internal/textfile"
)

// MaxBytes is the size of the largest file that Read takes.
const MaxBytes = 4 << 20

const maxEntries = 10_000

// Entry is one key with its value.
type Entry struct {
	Key, Value string
	Line       int
}

// File is the settings of one connector, worker or kafka-transform.
type File struct {
	// Entries are in the file's order. A key may repeat.
	Entries []Entry
	// Wrapper names what stood around the settings, such as a resource's state.
	Wrapper []string
	// KafkaTransform is set for that tool's environment.
	KafkaTransform bool
}

var (
	yamlStart      = regexp.MustCompile(`(?m)^(?:---\s|\s*(?:- +)?(?:apiVersion|kind): |(?:spec|config):[ \t]*(?:#.*)?$)`)
	jsonMember     = regexp.MustCompile(`(?m)^[^#!\n]*"connector\.class"\s*:`)
	connectorKey   = regexp.MustCompile(`(?m)^\s*connector\.class\b`)
	workerVariable = regexp.MustCompile(`\bCONNECT_BOOTSTRAP_SERVERS\s*[=:]\s*[^\s}]`)
	transformKey   = regexp.MustCompile(`(?m)(?:^|[\s"'=])(?:kafka\.(?:application\.id|bootstrap\.servers|topic\.s(?:ource|ink))|rules\.(?:url|local|type))\s*[=:]`)
)

// Read tells the format from the content. Name chooses among several
// connectors in one file.
func Read(data []byte, name string) (File, error) {
	if len(data) > MaxBytes {
		return File{}, fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, err := decode(data)
	if err != nil {
		return File{}, err
	}
	var file File
	switch formatOf(text) {
	case jsonFormat:
		file, err = readTree(text, name, parseJSON)
	case yamlFormat:
		file, err = readTree(text, name, parseYAML)
	case transformEnvironment:
		file.KafkaTransform = true
		file.Entries, err = readEnvironment(text)
	case workerEnvironment:
		file.Entries, err = readWorkerEnvironment(text)
	case propertiesFormat:
		file.Entries, err = readProperties(text)
	}
	switch {
	case err != nil:
		return File{}, err
	case len(file.Entries) == 0:
		return File{}, errors.New("the file holds no settings")
	case len(file.Entries) > maxEntries:
		return File{}, fmt.Errorf("the file has more than the limit of %d keys", maxEntries)
	}
	return file, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode returns UTF-8 text whose lines end in "\n". As in Java, a .properties
// file that is not UTF-8 is Latin-1. No other format may be.
func decode(data []byte) (string, error) {
	decoded, notUTF8 := textfile.Decode(data)
	if notUTF8 == nil {
		return lineEnds.Replace(string(decoded)), nil
	}
	decoded, err := textfile.DecodeLatin1(data)
	if text := lineEnds.Replace(string(decoded)); err == nil && formatOf(text) == propertiesFormat {
		return text, nil
	}
	return "", notUTF8
}

type format int

const (
	propertiesFormat format = iota
	jsonFormat
	yamlFormat
	transformEnvironment
	workerEnvironment
)

func formatOf(text string) format {
	switch trimmed := strings.TrimSpace(text); {
	case strings.HasPrefix(trimmed, "{"), strings.HasPrefix(trimmed, "["):
		return jsonFormat
	case yamlStart.MatchString(text):
		return yamlFormat
	case jsonMember.MatchString(text): // JSON after stray text, whose position the parser will report
		return jsonFormat
	case transformKey.MatchString(text) && !connectorKey.MatchString(text):
		return transformEnvironment
	case workerVariable.MatchString(text) && !connectorKey.MatchString(text):
		return workerEnvironment
	}
	return propertiesFormat
}
