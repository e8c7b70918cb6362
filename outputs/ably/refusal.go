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
	codeChannelLimit     = 40114
	codeChannelRate      = 42913
	codeChannelBandwidth = 42914
)

// meaning is what one of Ably's error codes calls for, and why.
type meaning struct {
	kind   fault.Kind
	reason string
}

const (
	accountBlocked = "the account is disabled or over its quota"
	accountRate    = "the account is over a rate limit; see rate_limits"
	contentRefused = "validation, moderation or an integration refused the message"
	invalidKey     = "the key is not valid"
	rebalancing    = "the service is moving the channel between its servers"
)

// meanings has the codes that a status does not explain: 400 and 401 cover faults of every kind.
var meanings = map[int]meaning{
	40002: {fault.KindFatal, "a parameter of the request is not known; check url"},
	40004: {fault.KindFatal, "a header of the request is not valid; check url and proxy"},
	40005: {fault.KindFatal, invalidKey},
	40012: {fault.KindFatal, "client_id is not valid"},
	40017: {fault.KindFatal, "the protocol's version is not supported"},
	40020: {fault.KindFatal, "the server does not report which channels failed"},
	40021: {fault.KindFatal, "the request needs a newer version of the platform"},
	40023: {fault.KindFatal, "the request's version or API is not accepted"},
	40025: {fault.KindFatal, "the API is no longer supported"},
	40101: {fault.KindFatal, invalidKey},
	40110: {fault.KindFatal, accountBlocked},
	40111: {fault.KindFatal, accountBlocked},
	40112: {fault.KindFatal, accountBlocked},
	40113: {fault.KindFatal, accountBlocked},

	40009: {fault.KindBad, "the message is too large for the account; check max_message_bytes"},
	40010: {fault.KindBad, "the channel's name is not valid"},
	40013: {fault.KindBad, "the message's data or encoding is not valid"},
	40031: {fault.KindBad, "a message id is not valid"},
	40032: {fault.KindBad, "the message's extras are not valid"},
	40034: {fault.KindBad, "there are too many messages"},
	40160: {fault.KindBad, "the key may not publish this to the channel"},
	40161: {fault.KindBad, "the channel needs a client id; set client_id"},
	42200: {fault.KindBad, contentRefused},
	42210: {fault.KindBad, contentRefused},
	42211: {fault.KindBad, contentRefused},
	42212: {fault.KindBad, contentRefused},
	42213: {fault.KindBad, contentRefused},

	40011:            {fault.KindTransient, rebalancing},
	40014:            {fault.KindTransient, rebalancing},
	40033:            {fault.KindTransient, "the publish was cancelled part-way"},
	codeChannelLimit: {fault.KindTransient, "the account has too many channels in use"},
	// The hourly limit is the only one on requests besides the rate, which is 42918.
	40115:                {fault.KindTransient, "the account is over its hourly limit on requests; see rate_limits"},
	42910:                {fault.KindTransient, "the service is overloaded"},
	codeChannelRate:      {fault.KindTransient, "a channel is over its publish rate; see rate_limits"},
	codeChannelBandwidth: {fault.KindTransient, "a channel is over its bandwidth; see rate_limits"},
	42917:                {fault.KindTransient, accountRate},
	42918:                {fault.KindTransient, accountRate},
}

func (r refusal) Error() string {
	if r.Code == 0 {
		return fmt.Sprintf("the server answered a publish with status %d %s, and no Ably error code", r.Status, http.StatusText(r.Status))
	}
	return fmt.Sprintf("Ably refused a publish with error %d: %s", r.Code, cmp.Or(meanings[r.Code].reason, fmt.Sprintf("see https://help.ably.io/error/%d", r.Code)))
}

// kind blames a message only when Ably does. Anything else that will not pass
// is fatal, or a wrong url would have every record skipped.
func (r refusal) kind() fault.Kind {
	status := cmp.Or(r.Status, r.Code/100)
	switch known, ok := meanings[r.Code]; {
	case 40140 <= r.Code && r.Code <= 40145, // token errors, which ably-go mends
		fault.KindOfStatus(status) == fault.KindTransient:
		return fault.KindTransient
	case ok:
		return known.kind
	case r.Code/100 == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge:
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
	return r.kind() == fault.KindBad || r.Code == codeChannelLimit || r.Code == codeChannelRate || r.Code == codeChannelBandwidth
}
