package standin

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

const (
	maxBodyBytes       = 2 << 20 // a body must be under this
	maxRequestChannels = 100
	maxSpecMessages    = 1000
)

// Ably's error codes. The first three digits are the HTTP status.
const (
	codeBadRequest       = 40000
	codeTooLarge         = 40009
	codeChannelName      = 40010
	codeClientID         = 40012
	codeEncoding         = 40013
	codePartialFailure   = 40020
	codeID               = 40031
	codeExtras           = 40032
	codeMessageCount     = 40034
	codeCredentials      = 40101
	codeNotFound         = 40400
	codeBodyTooLarge     = 41300 // Ably documents the limit, but no code
	codeChannelRate      = 42913
	codeChannelBandwidth = 42914
	codeMessageRate      = 42917
	codeRequestRate      = 42918
)

// Spec is one item of a batch publish.
type Spec struct {
	Channels oneOrMany[string]  `json:"channels"`
	Messages oneOrMany[Message] `json:"messages"`
}

// Message is as it was published, with its channel and client id filled in.
type Message struct {
	Channel  string          `json:"-"`
	ID       string          `json:"id,omitempty"`
	ClientID string          `json:"clientId,omitempty"`
	Name     string          `json:"name,omitempty"`
	Data     *string         `json:"data,omitempty"`
	Encoding string          `json:"encoding,omitempty"`
	Extras   json.RawMessage `json:"extras,omitempty"`
}

// Text returns the data as it was sent, or "" if there is none.
func (m Message) Text() string {
	if m.Data == nil {
		return ""
	}
	return *m.Data
}

// oneOrMany is a list that may be written as its only item.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]T)(list))
}

// checkShape returns the code that refuses a request for its specs, or 0.
func checkShape(specs []Spec) int {
	channels := map[string]bool{}
	for _, spec := range specs {
		if len(spec.Channels) == 0 || len(spec.Messages) == 0 {
			return codeBadRequest
		}
		for _, channel := range spec.Channels {
			channels[channel] = true
		}
	}
	if len(channels) == 0 || len(channels) > maxRequestChannels {
		return codeBadRequest
	}
	return 0
}

// checkSpec returns the size of a channel's messages, or the code that refuses them.
func checkSpec(channel string, messages []Message, maxBytes int) (size, code int) {
	switch {
	case channel == "", channel[0] == '[', channel[0] == ':', strings.Contains(channel, "\n"):
		return 0, codeChannelName
	case len(messages) > maxSpecMessages:
		return 0, codeMessageCount
	case !validIDs(messages):
		return 0, codeID
	}
	for _, m := range messages {
		data, ok := decodedSize(m)
		if !ok {
			return 0, codeEncoding
		}
		if !validExtras(m.Extras) {
			return 0, codeExtras
		}
		size += len(m.Name) + data + len(m.ClientID) + len(m.Extras)
	}
	if size > maxBytes {
		return 0, codeTooLarge
	}
	return size, 0
}

// validIDs wants several messages to have no ids, or base:0, base:1 and so on.
func validIDs(messages []Message) bool {
	base, numbered := strings.CutSuffix(messages[0].ID, ":0")
	for i, m := range messages {
		if numbered && m.ID != base+":"+strconv.Itoa(i) || !numbered && m.ID != "" && len(messages) > 1 {
			return false
		}
	}
	return true
}

func decodedSize(m Message) (size int, ok bool) {
	switch {
	case m.Encoding == "base64", strings.HasSuffix(m.Encoding, "/base64"):
		data, err := base64.StdEncoding.DecodeString(m.Text())
		return len(data), err == nil
	case m.Encoding == "json" && m.Data != nil:
		return len(m.Text()), json.Valid([]byte(m.Text()))
	}
	return len(m.Text()), true
}

func validExtras(text json.RawMessage) bool {
	if text == nil {
		return true
	}
	var extras struct {
		Headers          map[string]json.RawMessage
		Kafka, Push, Ref map[string]json.RawMessage
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&extras) != nil {
		return false
	}
	for _, value := range extras.Headers {
		if value[0] == '{' || value[0] == '[' {
			return false
		}
	}
	return true
}
