// Package template renders the #{...} templates that name Ably channels and
// messages after parts of a record.
package template

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Record is what a template can refer to.
type Record struct {
	Topic      string // empty if unknown
	Partition  int64  // negative if unknown
	Key, Value Part
}

// Template is literal text with substitutions. It is safe for concurrent use.
type Template struct {
	substitutions []substitution
	tail          string // the text after the last substitution
}

type substitution struct {
	before string // the text since the previous substitution
	inputs []reference
	filter *filter // nil for none, in which case there is one input
}

// filter prints a fingerprint, modulo buckets.
type filter struct {
	buckets uint64
	base    int
}

// Render fills in the template. Its errors quote the template, never the record.
func (t *Template) Render(r *Record) (string, error) {
	if len(t.substitutions) == 0 {
		return t.tail, nil
	}
	out := make([]byte, 0, 64)
	for _, s := range t.substitutions {
		out = append(out, s.before...)
		start := len(out)
		for i, input := range s.inputs {
			if i > 0 {
				out = append(out, ',')
			}
			text, err := input.text(r)
			if err != nil {
				return "", err
			}
			out = append(out, text...)
		}
		if s.filter != nil {
			fingerprint := fnv.New32a()
			fingerprint.Write(out[start:])
			out = strconv.AppendUint(out[:start], uint64(fingerprint.Sum32())%s.filter.buckets, s.filter.base)
		}
	}
	return string(append(out, t.tail...)), nil
}

// CheckAsChannel refuses a template whose literal text rules out every name.
func (t *Template) CheckAsChannel() error {
	var sample strings.Builder
	for _, s := range t.substitutions {
		sample.WriteString(s.before + "x")
	}
	return CheckChannel(sample.String() + t.tail)
}

// CheckChannel reports why name cannot be a channel's, without quoting it.
func CheckChannel(name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	switch {
	case name == "":
		return errors.New("a channel name must not be empty")
	case strings.ContainsRune("[:,", first), unicode.IsSpace(first):
		return errors.New(`a channel name must not start with "[", ":", "," or white space`)
	case strings.ContainsAny(name, "\n\r"):
		return errors.New("a channel name must not contain a line break")
	}
	return nil
}

type root int

const (
	topicName root = iota
	topicPartition
	key
	value
)

// reference is a root and, below key or value, a path.
type reference struct {
	root   root
	source string // as the template has it
	steps  []step
}

func (ref reference) text(r *Record) (text []byte, err error) {
	switch {
	case ref.root == key:
		text, err = r.Key.textAt(ref.steps)
	case ref.root == value:
		text, err = r.Value.textAt(ref.steps)
	case ref.root == topicName && r.Topic != "":
		text = []byte(r.Topic)
	case ref.root == topicPartition && r.Partition >= 0:
		text = strconv.AppendInt(nil, r.Partition, 10)
	default:
		err = errors.New("the message does not come from Kafka")
	}
	if err != nil {
		return nil, fmt.Errorf("#{%s}: %w", ref.source, err)
	}
	return text, nil
}
