package replay

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/nekton/nekton/internal/client/kafka/source"
)

// Progress is kept as the offsets of a second group, on the dead letter topic. The offset is how
// far the letters have been read. Its metadata lists those before it that are still open, as in
// "nekton-replay/1 4-6,19".
//
// Forgetting progress is safe: the letters are then sent again, in their order.
const (
	progressSuffix = "-replay"
	progressFormat = "nekton-replay/1 "
	// longestMetadata is under the brokers' default offset.metadata.max.bytes.
	longestMetadata = 4000
)

type span struct{ first, last int64 }

// mark is the progress in one partition.
type mark struct {
	next int64
	open []span // in order
}

func readMark(p source.Partition) (m mark) {
	list, isOurs := strings.CutPrefix(p.Metadata, progressFormat)
	if p.Committed < 0 || p.PastEnd {
		return mark{}
	}
	for item := range strings.SplitSeq(list, ",") {
		var s span
		if n, _ := fmt.Sscanf(item, "%d-%d", &s.first, &s.last); isOurs && n > 0 {
			m.open = append(m.open, span{s.first, max(s.first, s.last)})
		}
	}
	m.next = p.Committed
	return m
}

func (m mark) isFinished(offset int64) bool {
	_, isOpen := slices.BinarySearchFunc(m.open, offset, func(s span, offset int64) int {
		return int(max(s.first-offset, 0) + min(s.last-offset, 0))
	})
	return offset < m.next && !isOpen
}

// fitMark returns the offset and metadata to commit. If the list is too long, the offset stops
// at the first letter that does not fit.
func fitMark(next int64, open []int64) (offset int64, metadata string) {
	var items []string
	for length := len(progressFormat); len(open) > 0; {
		n := 1
		for n < len(open) && open[n] == open[n-1]+1 {
			n++
		}
		item := strconv.FormatInt(open[0], 10)
		if n > 1 {
			item += "-" + strconv.FormatInt(open[n-1], 10)
		}
		if length += len(item) + 1; length > longestMetadata {
			next = open[0]
			break
		}
		items, open = append(items, item), open[n:]
	}
	return next, progressFormat + strings.Join(items, ",")
}

// progress is the marks as they were stored, and as this run leaves them.
type progress struct {
	stored map[int32]mark
	next   map[int32]int64
	opened map[int32]map[int64]bool
}

func newProgress(partitions []source.Partition) *progress {
	p := &progress{stored: map[int32]mark{}, next: map[int32]int64{}, opened: map[int32]map[int64]bool{}}
	for _, each := range partitions {
		p.stored[each.Number], p.opened[each.Number] = readMark(each), map[int64]bool{}
		p.next[each.Number] = max(p.stored[each.Number].next, each.Start)
	}
	return p
}

// start returns where to read from, and how many unfinished offsets before that are gone.
func (p *progress) start(partition source.Partition) (from, expired int64) {
	m := p.stored[partition.Number]
	if from = m.next; len(m.open) > 0 {
		from = m.open[0].first
	}
	for _, s := range m.open {
		expired += max(min(s.last+1, partition.Start)-s.first, 0)
	}
	return max(from, partition.Start), expired + max(partition.Start-m.next, 0)
}

func (p *progress) wasFinished(at place) bool { return p.stored[at.partition].isFinished(at.offset) }

func (p *progress) saw(at place) { p.next[at.partition] = max(p.next[at.partition], at.offset+1) }

func (p *progress) open(at place) { p.opened[at.partition][at.offset] = true }

func (p *progress) finish(l *letter) {
	for _, at := range l.copies {
		delete(p.opened[at.partition], at.offset)
	}
}

// offsets returns what to commit, and whether that holds all the progress.
func (p *progress) offsets(topic string) (all kadm.Offsets, whole bool) {
	whole = true
	for partition, next := range p.next {
		offset, metadata := fitMark(next, slices.Sorted(maps.Keys(p.opened[partition])))
		all.Add(kadm.Offset{Topic: topic, Partition: partition, At: offset, LeaderEpoch: -1, Metadata: metadata})
		whole = whole && offset == next
	}
	return all, whole
}
