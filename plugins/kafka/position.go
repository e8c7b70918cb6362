package kafka

import (
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func (p *partition) startAt(offset kgo.EpochOffset, committed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next.Offset == unknownOffset {
		p.next, p.fetchedTo = offset, offset
		if committed {
			p.committed = offset.Offset
		}
	}
}

// advance records that last, and all before it, need no more work.
func (p *partition) advance(last *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next = kgo.EpochOffset{Epoch: last.epoch, Offset: last.offset + 1}
	if last.fetched < p.jumpedAt && p.next.Offset > p.jumpedTo.Offset {
		p.next = p.jumpedTo // the log has lost last, and its offset may be another record's now
	}
	if last.offset == p.newest && last.fetched >= p.newestAt {
		p.next, p.newest = p.fetchedTo, unknownOffset
	}
	p.reportLag()
}

func (p *partition) uncommitted() (next kgo.EpochOffset, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next, p.next.Offset != p.committed
}

func (p *partition) markCommitted(offset int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.committed = offset
}

// jumpTo notes that fetching goes on from another offset. The position follows it
// back at once, and forward when what is queued has been delivered.
func (p *partition) jumpTo(offset kgo.EpochOffset) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fetchedTo, p.jumpedTo, p.jumpedAt = offset, offset, uptime()
	if p.newest == unknownOffset || offset.Offset < p.next.Offset {
		p.next = offset
	}
	p.reportLag()
}

func (p *partition) nextToFetch() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fetchedTo.Offset
}

// position returns the first offset that is not finished with, and the log's end.
func (p *partition) position() (next, end int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next.Offset, p.end
}

func (p *partition) setTopicID(id kadm.TopicID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.id = id
}

// topicID tells which topic of its name the partition's offsets belong to.
func (p *partition) topicID() kadm.TopicID {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.id
}
