package standin

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// idMemory is how long a repeated id is dropped for.
const idMemory = 2 * time.Minute

// Rates are the most that any one second may hold. Zero is no limit.
type Rates struct {
	ChannelPublishes, ChannelBytes, Messages, Requests int
}

// account is the state behind the API. Its owner does the locking.
type account struct {
	maxMessageBytes int
	rates           Rates
	faults          Faults

	channels           map[string]*channel
	requests, messages window
	delivered          []Message
	stats              Stats
}

type channel struct {
	seen             map[string]time.Time // by the id of a spec's first message
	publishes, bytes window
}

func newAccount(options Options) account {
	return account{
		maxMessageBytes: cmp.Or(options.MaxMessageBytes, 64<<10),
		rates:           options.Rates,
		channels:        map[string]*channel{},
		stats:           Stats{Refusals: map[int]int{}},
	}
}

func (a *account) snapshot() Stats {
	stats := a.stats
	stats.Refusals = maps.Clone(stats.Refusals)
	return stats
}

// publish returns a result for each channel of each spec, or the code that
// refuses them all. refused is that code, if it is already known.
func (a *account) publish(specs []Spec, clientID string, refused int, now time.Time) ([][]result, int) {
	a.stats.Requests++
	if refused == 0 && a.faults.Request != nil {
		refused = a.faults.Request(specs)
	}
	if refused == 0 && !a.requests.take(1, a.rates.Requests, now) {
		refused = codeRequestRate
	}
	if refused != 0 {
		a.stats.Refusals[refused]++
		return nil, refused
	}

	results := make([][]result, len(specs))
	for i, spec := range specs {
		for _, name := range spec.Channels {
			messages := slices.Clone(spec.Messages)
			for j := range messages {
				messages[j].Channel, messages[j].ClientID = name, cmp.Or(messages[j].ClientID, clientID)
			}
			r := result{Channel: name, MessageID: cmp.Or(messages[0].ID, "generated:0")}
			if code := a.deliver(name, messages, now); code != 0 {
				a.stats.Refusals[code]++
				r = result{Channel: name, Error: newErrorInfo(code, name)}
			}
			results[i] = append(results[i], r)
		}
	}
	return results, 0
}

// deliver takes all of a channel's messages, or returns the code that refuses them.
func (a *account) deliver(name string, messages []Message, now time.Time) int {
	size, code := checkSpec(name, messages, a.maxMessageBytes)
	if code == 0 && a.faults.Spec != nil {
		code = a.faults.Spec(name, messages)
	}
	if code != 0 {
		return code
	}
	c := a.channels[name]
	if c == nil {
		c = &channel{seen: map[string]time.Time{}}
		a.channels[name] = c
	}
	switch {
	case !c.publishes.take(1, a.rates.ChannelPublishes, now):
		return codeChannelRate
	case !c.bytes.take(size, a.rates.ChannelBytes, now):
		return codeChannelBandwidth
	case !a.messages.take(len(messages), a.rates.Messages, now):
		return codeMessageRate
	}

	id := messages[0].ID
	if at, seen := c.seen[id]; seen && id != "" && now.Sub(at) < idMemory {
		a.stats.Duplicates++
		return 0
	}
	c.seen[id] = now
	a.delivered = append(a.delivered, messages...)
	return 0
}

// window holds what was used in the last second.
type window struct {
	uses  []use
	total int
}

type use struct {
	at     time.Time
	amount int
}

func (w *window) take(amount, limit int, now time.Time) bool {
	if limit == 0 {
		return true
	}
	for len(w.uses) > 0 && now.Sub(w.uses[0].at) >= time.Second {
		w.uses, w.total = w.uses[1:], w.total-w.uses[0].amount
	}
	if w.total+amount > limit {
		return false
	}
	w.uses, w.total = append(w.uses, use{now, amount}), w.total+amount
	return true
}
