package ably

import (
	"crypto/rand"
	"strconv"

	"github.com/nekton/nekton/internal/jsondoc"
)

// Ably's limits on a batch publish.
const (
	maxRequestChannels = 100
	maxSpecMessages    = 1000
	maxBodyBytes       = 2<<20 - 1
)

// idBaseLength gives the part that a spec's ids share 120 random bits.
const idBaseLength = 24

// Upper bounds on the JSON around a spec's channel name and a message's members.
const (
	specOverhead    = len(`[{"channels":[],"messages":[]}]`)
	messageOverhead = len(`{"id":":999"},`) + idBaseLength
)

// spec is some messages for one channel, which Ably takes or refuses together.
// It never changes, so a resend has the same ids and Ably drops it.
//
// The ids are random, so that Ably drops nothing else. With ids made from Kafka
// positions, it would drop those specs of a replay that happen to be cut as
// before, and leave the channel on an older message from a spec that was not.
// Chaining the ids is no cure: a whole replay can repeat an earlier run, after
// another replay in between has taken the channel back.
type spec struct {
	messages []*message
	size     int // as Ably counts it
	json     []byte
}

// specLimits bound what goes into one spec.
type specLimits struct{ messages, size int }

func quoteChannel(channel string) []byte {
	return htmlSafe(jsondoc.AppendString(nil, channel))
}

// fitsRequest reports whether a request has room for this message alone.
func fitsRequest(m *message) bool {
	room := maxBodyBytes - specOverhead - messageOverhead - len(m.members)
	const longestEscape = len(`\u0000`)
	return (len(m.channel)+1)*longestEscape <= room || len(quoteChannel(m.channel)) <= room
}

// cutSpec takes as many of a channel's next messages as fit, and at least one.
func cutSpec(waiting []*message, limits specLimits) *spec {
	channel := quoteChannel(waiting[0].channel)
	count, size, length := 0, 0, specOverhead+len(channel)
	for _, m := range waiting[:min(len(waiting), limits.messages)] {
		grown := length + messageOverhead + len(m.members)
		if count > 0 && (size+m.size > limits.size || grown > maxBodyBytes) {
			break
		}
		count, size, length = count+1, size+m.size, grown
	}

	messages := waiting[:count]
	base := rand.Text()[:idBaseLength]
	out := append(make([]byte, 0, length), `{"channels":[`...)
	out = append(append(out, channel...), `],"messages":[`...)
	for i, m := range messages {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, `{"id":"`...), base...), ':')
		out = append(strconv.AppendInt(out, int64(i), 10), '"')
		out = append(append(out, m.members...), '}')
	}
	return &spec{messages: messages, size: size, json: append(out, `]}`...)}
}

// request is one batch publish: the current specs of some channels.
type request struct {
	queues   []*queue
	messages int
	length   int     // of the body, less its closing bracket
	refusals []error // one for each queue, nil if its spec was accepted
}

func (r *request) hasRoomFor(q *queue, maxMessages int) bool {
	return !q.alone && !r.queues[0].alone && len(r.queues) < maxRequestChannels &&
		r.messages+len(q.spec.messages) <= maxMessages && r.length+len(q.spec.json)+len(",]") <= maxBodyBytes
}

func (r *request) add(q *queue) {
	r.queues = append(r.queues, q)
	r.messages += len(q.spec.messages)
	r.length += len(",") + len(q.spec.json)
}

func (r *request) body() []byte {
	body := make([]byte, 0, r.length+1)
	for _, q := range r.queues {
		body = append(append(body, ','), q.spec.json...)
	}
	body[0] = '['
	return append(body, ']')
}
