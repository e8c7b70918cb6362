package record

import (
	"bytes"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// metaHeaders keeps what a map cannot: order, repeats, and headers whose names
// are reserved.
const metaHeaders = OwnPrefix + "headers"

// Header is a Kafka record header. A nil Value is null.
type Header struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// SetHeaders replaces all headers, and keeps the slice. The last value of each
// name shows in metadata, unless the name is reserved.
func SetHeaders(msg *service.Message, headers []Header) {
	for _, name := range headerNames(msg) {
		msg.MetaDelete(name)
	}
	msg.MetaDelete(metaHeaders)
	InitHeaders(msg, headers)
}

// InitHeaders is SetHeaders for a message that has none yet.
func InitHeaders(msg *service.Message, headers []Header) {
	if len(headers) == 0 {
		return
	}
	msg.MetaSetMut(metaHeaders, headers)
	for _, h := range headers {
		switch {
		case Reserved(h.Key):
		case h.Value == nil:
			msg.MetaSetMut(h.Key, nil)
		default:
			msg.MetaSetMut(h.Key, string(h.Value))
		}
	}
}

// AddHeaders appends headers after those that the message has.
func AddHeaders(msg *service.Message, added ...Header) {
	if len(added) > 0 {
		InitHeaders(msg, append(Headers(msg), added...))
	}
}

// Headers returns a new slice with the message's headers as metadata now has
// them. Untouched headers keep their order and repeats, a changed one appears
// once in its first place, and new ones follow by name.
func Headers(msg *service.Message) []Header {
	value, _ := msg.MetaGetMut(metaHeaders)
	listed, _ := value.([]Header)
	names := headerNames(msg)
	if len(listed)+len(names) == 0 {
		return nil
	}

	last := make(map[string][]byte, len(listed))
	for _, h := range listed {
		last[h.Key] = h.Value
	}
	headers := make([]Header, 0, max(len(listed), len(names)))
	replaced := map[string]bool{}
	for _, h := range listed {
		current, exists := metaBytes(msg, h.Key)
		switch {
		case Reserved(h.Key), exists && sameValue(current, last[h.Key]):
			headers = append(headers, h)
		case exists && !replaced[h.Key]:
			replaced[h.Key] = true
			headers = append(headers, Header{h.Key, current})
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if _, isListed := last[name]; !isListed {
			current, _ := metaBytes(msg, name)
			headers = append(headers, Header{name, current})
		}
	}
	return headers
}

func headerNames(msg *service.Message) []string {
	var names []string
	_ = msg.MetaWalkMut(func(key string, _ any) error {
		if !Reserved(key) {
			names = append(names, key)
		}
		return nil
	})
	return names
}

func sameValue(a, b []byte) bool {
	return (a == nil) == (b == nil) && bytes.Equal(a, b)
}
