package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/nekton/nekton/internal/fault"
)

// Protection is what SASL does for the bytes that follow authentication. The names
// are Hadoop's.
type Protection string

// The protections, from the weakest up.
const (
	Authentication Protection = "authentication" // nothing
	Integrity      Protection = "integrity"      // signs them
	Privacy        Protection = "privacy"        // encrypts them too
)

// Protections is in the order of their bits in RFC 4752.
var Protections = []Protection{Authentication, Integrity, Privacy}

func (p Protection) bit() uint32 { return 1 << (24 + slices.Index(Protections, p)) }

// maxBuffer is the largest token size that can be announced.
const maxBuffer = 1<<24 - 1

// Session is the client's side of RFC 4752's exchange on one connection.
type Session struct {
	login     *Login
	to        target
	wanted    []Protection
	initiator *initiator
	wrapper   *wrapper // nil until the server has proved itself

	protection Protection
	maxMessage int
}

// Start returns a session with a service on a host, and the first token to send.
//
// It will take the first of wanted that the server offers, or else a stronger one. With
// none wanted, it takes the strongest.
func (l *Login) Start(ctx context.Context, service Principal, host string, wanted ...Protection) (*Session, []byte, error) {
	s := &Session{login: l, to: target{service, host}, wanted: wanted}
	t, err := l.ticketFor(ctx, s.to)
	if err != nil {
		return nil, nil, err
	}
	var token []byte
	if s.initiator, token, err = initiate(t); err != nil {
		return nil, nil, fatalf("the ticket to %s cannot be used: %w", t.server, err)
	}
	return s, token, nil
}

// Step answers one of the server's tokens. The answer is always sent, even if it is
// empty or the last.
func (s *Session) Step(challenge []byte) (answer []byte, done bool, err error) {
	if s.wrapper == nil {
		if s.wrapper, err = s.initiator.complete(challenge); err != nil {
			return nil, false, s.Refused(err)
		}
		s.login.accepted(s.to)
		return []byte{}, false, nil
	}
	message, _, err := s.wrapper.unwrap(challenge)
	if err != nil || len(message) != 4 {
		return nil, false, fault.Transient(errTampered)
	}
	offer := binary.BigEndian.Uint32(message)
	if s.protection, err = negotiate(offer, s.wanted); err != nil {
		return nil, false, err
	}
	choice := s.protection.bit()
	if s.protection != Authentication {
		choice |= maxBuffer
		if s.maxMessage = int(offer&maxBuffer) - wrapOverhead; s.maxMessage <= 0 {
			return nil, false, fault.Fatal(errors.New("the server's SASL buffer is too small for any message"))
		}
	}
	answer, err = s.wrapper.wrap(nil, binary.BigEndian.AppendUint32(nil, choice), false)
	return answer, true, err
}

func negotiate(offer uint32, wanted []Protection) (Protection, error) {
	isOffered := func(p Protection) bool { return offer&p.bit() != 0 }
	if i := slices.IndexFunc(wanted, isOffered); i >= 0 {
		return wanted[i], nil
	}
	offered := slices.DeleteFunc(slices.Clone(Protections), func(p Protection) bool { return !isOffered(p) })
	if len(offered) > 0 {
		strongest := offered[len(offered)-1]
		if len(wanted) == 0 || slices.ContainsFunc(wanted, func(p Protection) bool { return p.bit() < strongest.bit() }) {
			return strongest, nil
		}
	}
	return "", fatalf("the server offers the protection %v, which is less than %v; change the one or the other", offered, wanted)
}

// Refused is Login.Refused for this session's server.
func (s *Session) Refused(cause error) error { return s.login.Refused(s.to.service, s.to.host, cause) }

// Refused explains that a server has turned its ticket down. The ticket is dropped, in
// case the server's key has changed since it was issued.
func (l *Login) Refused(service Principal, host string, cause error) (err error) {
	s, server := l.slotFor(target{service, host}), service.at(host)
	client := l.Principal()
	l.update(func() {
		if s.ticket != nil {
			server, s.ticket = s.ticket.server, nil
		}
		err = s.classify(fatalf("the server refuses the ticket of %s to %s; check that this is the server's principal, that its keytab is current, "+
			"and that there is no clock skew between it and this machine: %w", client, server, cause))
	})
	return err
}

func (l *Login) accepted(to target) {
	l.update(func() {
		if l.acceptedBy == nil {
			l.acceptedBy = map[Principal]bool{}
		}
		l.acceptedBy[to.service] = true
		for other, s := range l.services {
			s.worked = s.worked || other.service == to.service
		}
	})
}

// Protection returns what was agreed.
func (s *Session) Protection() Protection { return s.protection }

// MaxMessage is the most that the server lets one token hold.
func (s *Session) MaxMessage() int { return s.maxMessage }

// Wrap appends the token for a message. It is for Integrity and Privacy, and may run
// while Unwrap does.
func (s *Session) Wrap(dst, message []byte) ([]byte, error) {
	return s.wrapper.wrap(dst, message, s.protection == Privacy)
}

// Unwrap returns the message in the server's next token.
func (s *Session) Unwrap(token []byte) ([]byte, error) {
	message, sealed, err := s.wrapper.unwrap(token)
	if err == nil && s.protection == Privacy && !sealed {
		return nil, fmt.Errorf("the server agreed to %s, but sent a message in the clear", Privacy)
	}
	return message, err
}
