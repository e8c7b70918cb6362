package ably

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
)

const (
	encodingHeader = "com.ably.encoding"
	pushHeader     = "com.ably.extras.push"
)

// headers are a record's, sorted by what Ably does with them.
type headers struct {
	ordinary []jsondoc.Member
	encoding *string
	push     jsontext.Value
	pushErr  error
}

func sortHeaders(all []record.Header) headers {
	var h headers
	seen := make(map[string]bool, len(all))
	for _, header := range slices.Backward(all) { // the last of a name wins
		if seen[header.Key] {
			continue
		}
		seen[header.Key] = true
		switch {
		case header.Key != encodingHeader && header.Key != pushHeader:
			h.ordinary = append(h.ordinary, jsondoc.Member{
				Name:  jsondoc.AppendString(nil, header.Key),
				Value: jsondoc.AppendString(nil, headerText(header.Value)),
			})
		case header.Value == nil:
		case header.Key == encodingHeader:
			h.encoding = new(string(header.Value))
		default:
			h.push, h.pushErr = readPush(header.Value)
		}
	}
	slices.Reverse(h.ordinary)
	return h
}

func headerText(value []byte) []byte {
	if utf8.Valid(value) {
		return value
	}
	return content{formatBytes, value}.text()
}

func readPush(doc []byte) (jsontext.Value, error) {
	members, err := jsondoc.Members(nil, doc)
	if err != nil {
		return nil, err
	}
	notification, _ := jsondoc.Members(nil, jsondoc.Find(members, "notification")) // none, unless it is an object
	for _, name := range []string{"title", "body"} {
		if value := jsondoc.Find(notification, name); value == nil || value.Kind() == 'n' {
			return nil, errors.New("it has no notification." + name)
		}
	}
	push := jsontext.Value(jsondoc.AppendObject(nil, members))
	err = push.Compact()
	return push, err
}

// extras returns the message's extras as JSON, or nil if there are none.
func (h headers) extras(key []byte) []byte {
	var members []jsondoc.Member
	add := func(quotedName string, value []byte) {
		members = append(members, jsondoc.Member{Name: jsontext.Value(quotedName), Value: value})
	}
	if key != nil {
		add(`"kafka"`, append(jsondoc.AppendString([]byte(`{"key":`), key), '}'))
	}
	if h.ordinary != nil {
		add(`"headers"`, jsondoc.AppendObject(nil, h.ordinary))
	}
	if h.push != nil {
		add(`"push"`, h.push)
	}
	if members == nil {
		return nil
	}
	return jsondoc.AppendObject(nil, members)
}
