package plugin

import (
	"bytes"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/record"
)

// metaHeaders holds a message's headers as a list. Benthos's components see each
// header as a metadata key, which cannot show order, repeats or reserved names.
const metaHeaders = record.OwnPrefix + "headers"

// writeHeaders puts headers on a message that has none. The last value of each
// name shows in metadata, unless the name is reserved.
func writeHeaders(msg *service.Message, headers []record.Header) {
	if len(headers) == 0 {
		return
	}
	msg.MetaSetMut(metaHeaders, headers)
	for _, h := range headers {
		switch {
		case record.Reserved(h.Key):
		case h.Value == nil:
			msg.MetaSetMut(h.Key, nil)
		default:
			msg.MetaSetMut(h.Key, string(h.Value))
		}
	}
}

func deleteHeaders(msg *service.Message, headers []record.Header) {
	for _, h := range headers {
		if !record.Reserved(h.Key) {
			msg.MetaDelete(h.Key)
		}
	}
	msg.MetaDelete(metaHeaders)
}

// mergeHeaders applies to the listed headers what Benthos's components have done
// in metadata, which shows the others in any order. Untouched headers keep their
// order and repeats, a changed one appears once in its first place, and new ones
// follow by name.
func mergeHeaders(listed, shown []record.Header) []record.Header {
	if untouched(listed, shown) {
		return listed
	}
	last, current := byName(listed), byName(shown)
	headers := make([]record.Header, 0, max(len(listed), len(shown)))
	replaced := map[string]bool{}
	for _, h := range listed {
		value, exists := current[h.Key]
		switch {
		case record.Reserved(h.Key), exists && sameValue(value, last[h.Key]):
			headers = append(headers, h)
		case exists && !replaced[h.Key]:
			replaced[h.Key] = true
			headers = append(headers, record.Header{Key: h.Key, Value: value})
		}
	}
	slices.SortFunc(shown, func(a, b record.Header) int { return strings.Compare(a.Key, b.Key) })
	for _, h := range shown {
		if _, isListed := last[h.Key]; !isListed {
			headers = append(headers, h)
		}
	}
	return headers
}

// untouched spots the usual case without building maps: a few headers, each of
// which shows once in metadata with its value.
func untouched(listed, shown []record.Header) bool {
	const few = 16
	if len(listed) != len(shown) || len(listed) > few {
		return false
	}
	for _, h := range shown {
		if !slices.ContainsFunc(listed, func(l record.Header) bool { return l.Key == h.Key && sameValue(l.Value, h.Value) }) {
			return false
		}
	}
	return true
}

func byName(headers []record.Header) map[string][]byte {
	values := make(map[string][]byte, len(headers))
	for _, h := range headers {
		values[h.Key] = h.Value
	}
	return values
}

func sameValue(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
