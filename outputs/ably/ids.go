package ably

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"sync"

	"github.com/nekton/nekton/internal/record"
)

// idBytes of entropy make an id's base, which base64 writes in 24 characters.
const idBytes = 18

// position tells a message from every other that a consumer group produces.
type position struct {
	record.Origin
	timestamp int64
	place     int64 // among the messages that its record became
}

// identities gives out message ids. Ably drops a message whose id it has seen,
// so equal ids must mean the very same messages.
type identities struct {
	label, clientID string // tell two outputs of one pipeline apart

	mu sync.Mutex
	// places counts each record's messages for as long as its delivery lasts,
	// because they may arrive in several batches.
	places map[*record.Delivery]map[int64]int64
}

// locate returns a message's position, which it has only behind our kafka input.
func (ids *identities) locate(rec *record.Record) position {
	origin := rec.Origin
	if origin.Delivery == nil {
		return position{}
	}
	p := position{Origin: origin, timestamp: rec.Timestamp}

	ids.mu.Lock()
	defer ids.mu.Unlock()
	places, known := ids.places[origin.Delivery]
	if !known {
		places = map[int64]int64{}
		ids.places[origin.Delivery] = places
		context.AfterFunc(origin.Context(), func() {
			ids.mu.Lock()
			defer ids.mu.Unlock()
			delete(ids.places, origin.Delivery)
		})
	}
	p.place = places[origin.Offset]
	places[origin.Offset]++
	return p
}

// base returns what the ids of one spec's messages start with.
func (ids *identities) base(messages []*message) string {
	hash := sha256.New()
	fields := appendTexts(nil, ids.label, ids.clientID, messages[0].channel)
	for _, m := range messages {
		p := m.position
		if p.Delivery == nil {
			return rand.Text()[:base64.RawURLEncoding.EncodedLen(idBytes)]
		}
		fields = appendTexts(fields, p.Group, p.Topic)
		for _, n := range [...]int64{int64(p.Partition), p.Offset, p.timestamp, p.place, int64(len(m.members))} {
			fields = binary.AppendVarint(fields, n)
		}
		hash.Write(fields)
		hash.Write(m.members)
		fields = fields[:0]
	}
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:idBytes])
}

// appendTexts puts lengths first, so that no two lists read the same.
func appendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	}
	return dst
}
