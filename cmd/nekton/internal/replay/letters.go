package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/record"
)

// headerPrefix starts the headers that say where a letter is from, as Connect names them.
const headerPrefix = "__connect.errors."

// letter is a record that was dead-lettered, as it was first read.
type letter struct {
	record.Record
	// copies are where it is in the dead letter topic. A crash or a reset can put it there twice.
	copies []place

	verdict verdict
	reason  string
}

type place struct {
	partition int32
	offset    int64
}

func (l *letter) position() record.Position {
	return record.Position{Topic: l.Topic, Partition: int32(l.Partition), Offset: l.Offset}
}

var errNoOrigin = errors.New("it does not say where it is from")

// readLetter returns the original record, and the group or connector that gave up on it.
func readLetter(r *kgo.Record) (original record.Record, owner string, err error) {
	original = kafka.RecordOf(r)
	start := -1 // of the last such headers, since the record may have been another pipeline's letter before
	for i, h := range original.Headers {
		if h.Key == headerPrefix+"topic" {
			start = i
		}
	}
	if start < 0 {
		return original, "", errNoOrigin
	}
	context := map[string]string{}
	for _, h := range original.Headers[start:] {
		context[strings.TrimPrefix(h.Key, headerPrefix)] = string(h.Value)
	}
	partition, partitionErr := strconv.ParseUint(context["partition"], 10, 31)
	offset, offsetErr := strconv.ParseUint(context["offset"], 10, 63)
	if partitionErr != nil || offsetErr != nil || kafka.CheckTopic(context["topic"]) != nil {
		return original, "", errNoOrigin
	}
	original.Topic, original.Partition, original.Offset = context["topic"], int64(partition), int64(offset)
	original.Headers = append(original.Headers[:start], slices.DeleteFunc(original.Headers[start:], func(h record.Header) bool {
		return strings.HasPrefix(h.Key, headerPrefix)
	})...)
	return original, context["connector.name"], nil
}

// readLetters reads what earlier runs have not finished with.
func (r *replay) readLetters(ctx context.Context) error {
	state, err := r.deadLetters.State(ctx)
	if err != nil {
		return err
	}
	r.progress = newProgress(state.Partitions)
	others, unmarked := map[string]int{}, 0
	for _, p := range state.Partitions {
		from, expired := r.progress.start(p)
		if expired > 0 {
			fmt.Fprintf(r.out, "In %v, retention has removed %s that no replay had finished with.\n", p, display.Count(expired, "offset"))
		}
		_, err := r.deadLetters.Scan(ctx, p, from, func(read *kgo.Record) bool {
			at := place{p.Number, read.Offset}
			original, owner, err := readLetter(read)
			switch isOurs := owner == r.source.Group || "connect-"+owner == r.source.Group || owner != "" && owner == r.connector; {
			case r.progress.wasFinished(at):
				if isOurs {
					original.Value, original.Headers = nil, nil
					r.finished = append(r.finished, detached(original))
				}
			case err != nil:
				unmarked++
			case !isOurs:
				others[owner]++
			default:
				r.letters = append(r.letters, &letter{Record: detached(original), copies: []place{at}})
				r.progress.open(at)
			}
			r.progress.saw(at)
			return true
		})
		if err != nil {
			return err
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(others)) {
		fmt.Fprintf(r.out, "Left alone: %s of %q. If that is this pipeline's connector, name it with --connector.\n", display.Count(others[owner], "letter"), owner)
	}
	if unmarked > 0 {
		fmt.Fprintf(r.out, "Left alone: %s without the %s* headers, which say where a letter is from.\n", display.Count(unmarked, "record"), headerPrefix)
	}
	r.letters = inSourceOrder(r.letters)
	return nil
}

// detached keeps nothing else of a record's fetch in memory, which may be mostly other pipelines' letters.
func detached(r record.Record) record.Record {
	r.Key, r.Value = bytes.Clone(r.Key), bytes.Clone(r.Value)
	for i := range r.Headers {
		r.Headers[i].Value = bytes.Clone(r.Headers[i].Value)
	}
	return r
}

// inSourceOrder also joins the copies of a letter.
func inSourceOrder(letters []*letter) (distinct []*letter) {
	slices.SortStableFunc(letters, func(a, b *letter) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
	})
	for _, l := range letters {
		if n := len(distinct); n > 0 && distinct[n-1].position() == l.position() && distinct[n-1].is(l.Key, l.Value) {
			distinct[n-1].copies = append(distinct[n-1].copies, l.copies...)
		} else {
			distinct = append(distinct, l)
		}
	}
	return distinct
}

// inOrderOfKeys takes letters in the source's order. If a key is in several partitions, as when
// some were added, it merges those by time, at the price of smaller batches.
func inOrderOfKeys(letters []*letter) []*letter {
	partitionOfKey, keysHaveMoved := map[topicKey]int64{}, false
	reached := make(map[*letter]int64, len(letters)) // the latest time so far in its partition
	for i, l := range letters {
		if reached[l] = l.Timestamp; i > 0 && letters[i-1].Topic == l.Topic && letters[i-1].Partition == l.Partition {
			reached[l] = max(l.Timestamp, reached[letters[i-1]])
		}
		key := topicKey{l.Topic, string(l.Key)}
		partition, seen := partitionOfKey[key]
		partitionOfKey[key], keysHaveMoved = l.Partition, keysHaveMoved || seen && partition != l.Partition && key.key != ""
	}
	if keysHaveMoved {
		slices.SortStableFunc(letters, func(a, b *letter) int { return cmp.Compare(reached[a], reached[b]) })
	}
	return letters
}

func (l *letter) is(key, value []byte) bool {
	return bytes.Equal(l.Key, key) && bytes.Equal(l.Value, value)
}

func partitionOf(l *letter, partitions []source.Partition) (_ source.Partition, found bool) {
	i := slices.IndexFunc(partitions, func(p source.Partition) bool { return p.Topic == l.Topic && int64(p.Number) == l.Partition })
	if i < 0 {
		return source.Partition{}, false
	}
	return partitions[i], true
}
