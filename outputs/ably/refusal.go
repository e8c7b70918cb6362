package ably

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/nekton/nekton/internal/fault"
)

// refusal is an error from Ably, less its message, which can quote the record.
type refusal struct {
	Code   int `json:"code"` // zero if the answer is not Ably's own
	Status int `json:"statusCode"`
}

const (
	codeInvalidCredential = 40005
	codeClientID          = 40012
	codeOldBatchResponse  = 40020
	codeCapability        = 40160
	codeChannelRate       = 42913
	codeChannelBandwidth  = 42914
)

var reasons = map[int]string{
	codeInvalidCredential: "the key is not valid",
	40009:                 "the message is too large for the account; check max_message_bytes",
	40010:                 "the channel's name is not valid",
	codeClientID:          "client_id is not valid",
	40013:                 "the message's data or encoding is not valid",
	codeOldBatchResponse:  "the server does not report which channels failed",
	40031:                 "a message id is not valid",
	40032:                 "the message's extras are not valid",
	40034:                 "there are too many messages",
	40101:                 "the key is not valid",
	codeCapability:        "the key may not publish this to the channel",
	42910:                 "the service is overloaded",
	codeChannelRate:       "a channel is over its publish rate; see rate_limits",
	codeChannelBandwidth:  "a channel is over its bandwidth; see rate_limits",
	42917:                 "the account is over a rate limit; see rate_limits",
	42918:                 "the account is over a rate limit; see rate_limits",
}

func (r refusal) Error() string {
	if r.Code == 0 {
		return fmt.Sprintf("the server answered a publish with status %d %s, and no Ably error code", r.Status, http.StatusText(r.Status))
	}
	reason := reasons[r.Code]
	if 40110 <= r.Code && r.Code <= 40115 {
		reason = "the account is disabled or over its quota"
	}
	return fmt.Sprintf("Ably refused a publish with error %d: %s", r.Code, cmp.Or(reason, fmt.Sprintf("see https://help.ably.io/error/%d", r.Code)))
}

// kind blames a message only when Ably does. Anything else that will not pass
// is fatal, or a wrong url would have every record skipped.
func (r refusal) kind() fault.Kind {
	status := cmp.Or(r.Status, r.Code/100)
	switch {
	case 40140 <= r.Code && r.Code <= 40145, // token errors, which ably-go mends
		fault.KindOfStatus(status) == fault.KindTransient:
		return fault.KindTransient
	case r.Code == codeInvalidCredential, r.Code == codeClientID, r.Code == codeOldBatchResponse:
		return fault.KindFatal
	case r.Code/100 == http.StatusBadRequest, r.Code == codeCapability, status == http.StatusRequestEntityTooLarge:
		return fault.KindBad
	}
	return fault.KindFatal
}

func (r refusal) typed() error {
	switch r.kind() {
	case fault.KindTransient:
		return fault.Transient(r)
	case fault.KindBad:
		return fault.Bad(r)
	default:
		return fault.Fatal(r)
	}
}

// concernsOneSpec reports whether other channels could still be published to.
func (r refusal) concernsOneSpec() bool {
	return r.kind() == fault.KindBad || r.Code == codeChannelRate || r.Code == codeChannelBandwidth
}
