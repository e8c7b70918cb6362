// Package configfile reads the files in which people keep Kafka Connect and
// kafka-transform settings. Its errors give a line and never quote the text,
// which holds secrets.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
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
	text, err := decode(data)
	if err != nil {
		return File{}, err
	}
	var file File
	switch trimmed := strings.TrimSpace(text); {
	case strings.HasPrefix(trimmed, "{"), strings.HasPrefix(trimmed, "["):
		file, err = readTree(text, name, parseJSON)
	case yamlStart.MatchString(text):
		file, err = readTree(text, name, parseYAML)
	case jsonMember.MatchString(text): // with something before it, which the parser will point at
		file, err = readTree(text, name, parseJSON)
	case transformKey.MatchString(text) && !connectorKey.MatchString(text):
		file.KafkaTransform = true
		file.Entries, err = readEnvironment(text)
	case workerVariable.MatchString(text) && !connectorKey.MatchString(text):
		file.Entries, err = readWorkerEnvironment(text)
	default:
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

// decode returns UTF-8 text whose lines end in "\n".
func decode(data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, err := encodingOf(data).NewDecoder().Bytes(data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("the file is not text in UTF-8, UTF-16 or Latin-1")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\uFEFF")), nil
}

// encodingOf counts on a file's first character being ASCII if it has no mark.
func encodingOf(data []byte) encoding.Encoding {
	switch long := len(data) > 1; {
	case long && (data[0] == 0xFF && data[1] == 0xFE || data[1] == 0):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case long && (data[0] == 0xFE && data[1] == 0xFF || data[0] == 0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case utf8.Valid(data):
		return encoding.Nop
	}
	return charmap.Windows1252
}
