package replay

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/record"
)

type verdict int

const (
	safe       verdict = iota // no later record with its key was delivered
	unproven                  // that cannot be known
	superseded                // one was
	unread                    // the group has yet to read the record itself
)

// history is what the source topics show of the letters' keys.
type history struct {
	open map[record.Position][]*letter
	// latest has, for each key of a letter, its last delivered record in each partition.
	latest  map[topicKey]map[int32]sighting
	present map[*letter]bool // the original is still at its offset
	// unseen has the partitions whose delivered records could not all be read.
	unseen map[string]bool
}

type topicKey struct{ topic, key string }

type sighting struct{ offset, timestamp int64 }

func newHistory(letters []*letter) *history {
	h := &history{open: map[record.Position][]*letter{}, latest: map[topicKey]map[int32]sighting{}, present: map[*letter]bool{}, unseen: map[string]bool{}}
	for _, l := range letters {
		h.open[l.position()] = append(h.open[l.position()], l)
		h.latest[topicKey{l.Topic, string(l.Key)}] = map[int32]sighting{}
	}
	return h
}

// see takes a record that the group has passed. It was delivered unless it is a letter that is still open.
func (h *history) see(r *kgo.Record) {
	for _, l := range h.open[record.Position{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset}] {
		if l.is(r.Key, r.Value) {
			h.present[l] = true
			return
		}
	}
	h.noteDelivered(topicKey{r.Topic, string(r.Key)}, r.Partition, sighting{r.Offset, r.Timestamp.UnixMilli()})
}

func (h *history) noteDelivered(key topicKey, partition int32, at sighting) {
	if sightings := h.latest[key]; sightings != nil && at.offset >= sightings[partition].offset {
		sightings[partition] = at
	}
}

func (h *history) judge(l *letter, partitions []source.Partition) (verdict, string) {
	if len(l.Key) > 0 {
		for number, later := range h.latest[topicKey{l.Topic, string(l.Key)}] {
			// A key moves when partitions are added, and then only the time tells which record is later.
			if here := int64(number) == l.Partition; here && later.offset > l.Offset || !here && later.timestamp >= l.Timestamp {
				return superseded, fmt.Sprintf("a later record with its key, at offset %d of partition %d, was delivered", later.offset, number)
			}
		}
	}
	switch p, exists := partitionOf(l, partitions); {
	case !exists:
		return unproven, "the pipeline does not read that partition now, so its later records cannot be seen"
	case h.isUnread(l, p):
		return unread, "the group has not got past it, so the pipeline will read it again by itself"
	case len(l.Key) == 0:
		return unproven, "it has no key, so its later versions cannot be found"
	case p.Start > l.Offset+1:
		return unproven, fmt.Sprintf("retention has removed the records after it, up to offset %d", p.Start-1)
	case p.Start <= l.Offset && !h.present[l]:
		return unproven, "the topic no longer has it at that offset, as after compaction, so a later record may be gone too"
	case h.unseen[p.String()]:
		return unproven, "the broker did not send all the records after it"
	}
	return safe, ""
}

func (*history) isUnread(l *letter, p source.Partition) bool {
	return 0 <= p.Committed && p.Committed <= l.Offset && p.Start <= l.Offset && l.Offset < p.End
}

// readHistory reads each topic from its oldest letter up to where the group has got. What lies beyond
// may have been written too, but the pipeline will write it again, after the letter.
func (r *replay) readHistory(ctx context.Context, partitions []source.Partition) (*history, error) {
	h := newHistory(r.letters)
	for _, l := range r.finished { // which the source topic may no longer have
		h.noteDelivered(topicKey{l.Topic, string(l.Key)}, int32(l.Partition), sighting{l.Offset, l.Timestamp})
	}
	oldest, firstOffset := map[string]int64{}, map[string]int64{}
	for _, l := range slices.Backward(r.letters) {
		if since, known := oldest[l.Topic]; !known || l.Timestamp < since {
			oldest[l.Topic] = l.Timestamp
		}
		firstOffset[source.Partition{Topic: l.Topic, Number: int32(l.Partition)}.String()] = l.Offset
	}
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p source.Partition) bool {
		_, hasLetters := oldest[p.Topic]
		return !hasLetters
	})
	for _, p := range partitions {
		byTime, err := r.source.OffsetsAt(ctx, time.UnixMilli(oldest[p.Topic]), []source.Partition{p})
		if err != nil {
			return nil, err
		}
		from := int64(math.MaxInt64)
		if offset, hasLetters := firstOffset[p.String()]; hasLetters {
			from = offset
		}
		if p.Committed >= 0 { // without one, which may have expired, any record may have been delivered
			p.End = min(p.End, p.Committed)
		}
		h.unseen[p.String()], err = r.source.Scan(ctx, p, max(min(from, byTime[0]), p.Start), func(read *kgo.Record) bool {
			h.see(read)
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return h, nil
}

// plan gives each letter its verdict, and prints them.
func (r *replay) plan(ctx context.Context) error {
	state, err := r.source.State(ctx)
	if err == nil {
		err = r.readLetters(ctx)
	}
	if err != nil {
		return err
	}
	h, err := r.readHistory(ctx, state.Partitions)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for _, l := range r.letters {
		l.verdict, l.reason = h.judge(l, state.Partitions)
		action := r.actionOn(l)
		if counts[action]++; action != actionReplay || counts[action] <= mostListed {
			fmt.Fprintf(r.out, "%-13s  %v%s\n", action, l.position(), because(l.reason))
		}
	}
	if more := counts[actionReplay] - mostListed; more > 0 {
		fmt.Fprintf(r.out, "%-13s  %d more\n", actionReplay, more)
	}
	fmt.Fprintf(r.out, "Topic %s has %s of group %s to deal with: %d to replay, %d to skip, %d that need --force.\n",
		r.source.DeadLetterTopic, display.Count(len(r.letters), "letter"), r.source.Group, counts[actionReplay], counts[actionSkip], counts[actionForce])
	return nil
}

// mostListed bounds the lines for letters that are simply replayed. Every other has its line.
const mostListed = 20

const actionReplay, actionSkip, actionForce = "replay", "skip", "needs --force"

func (r *replay) actionOn(l *letter) string {
	switch {
	case l.verdict == safe, l.verdict == unproven && r.force:
		return actionReplay
	case l.verdict == unproven:
		return actionForce
	}
	return actionSkip
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}
