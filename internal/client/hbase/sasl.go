package hbase

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/client/kerberos"
)

// Kerberos says how to authenticate to a secured cluster.
type Kerberos struct {
	Login                *kerberos.Login
	Master, RegionServer kerberos.Principal
	// Protection is in the order of preference. If empty, the strongest on offer is used.
	Protection []kerberos.Protection
}

// principals returns those that the server of a service may have.
func (k *Kerberos) principals(service string) []kerberos.Principal {
	switch service {
	case wire.MasterService:
		return []kerberos.Principal{k.Master}
	case wire.ClientService:
		return []kerberos.Principal{k.RegionServer}
	}
	return slices.Compact([]kerberos.Principal{k.Master, k.RegionServer}) // either can be asked where the others are
}

// A server starts each answer during SASL with a status. A length that follows may be a signal.
const (
	saslSuccess    = 0
	saslFailure    = 1
	switchToSimple = -88
	maxSASLBytes   = 1 << 20
)

// saslSocket is a connection that has been authenticated. Under integrity or privacy,
// its bytes travel in tokens, each behind its length.
type saslSocket struct {
	net.Conn
	in       *bufio.Reader
	session  *kerberos.Session
	accepted bool   // the server has sent something other than a failure
	unread   []byte // of the last token's message
	out      []byte
}

// authenticate runs SASL on a new connection.
func (k *Kerberos) authenticate(ctx context.Context, socket net.Conn, server kerberos.Principal, host string) (*saslSocket, error) {
	session, token, err := k.Login.Start(ctx, server, host, k.Protection...)
	if err != nil {
		return nil, err
	}
	s := &saslSocket{Conn: socket, in: bufio.NewReader(socket), session: session}
	_, _ = socket.Write(wire.AppendSized([]byte(wire.KerberosPreamble), token)) // a failure shows at the next read
	for done := false; !done; {
		challenge, err := s.readChallenge()
		if err != nil {
			return nil, err
		}
		if token, done, err = session.Step(challenge); err != nil {
			return nil, err
		}
		_, _ = socket.Write(wire.AppendSized(nil, token))
	}
	return s, nil
}

func (s *saslSocket) readChallenge() ([]byte, error) {
	status, err := s.peekInt()
	switch {
	case err != nil:
		return nil, err
	case status == saslFailure:
		return nil, s.session.Refused(s.readFailure())
	case status != saslSuccess:
		return nil, wire.ErrMalformed
	}
	_, _ = s.in.Discard(4) // they are buffered
	if length, _ := s.peekInt(); length == switchToSimple {
		return nil, permanent(errors.New("the server does not use Kerberos, and nekton will not fall back to simple authentication; check the address, or remove the kerberos settings"))
	}
	return wire.ReadSized(s.in, maxSASLBytes)
}

func (s *saslSocket) peekInt() (int32, error) {
	data, err := s.in.Peek(4)
	if err != nil {
		return 0, err
	}
	return int32(binary.BigEndian.Uint32(data)), nil
}

// readFailure reads the status, an exception's class and its text. No row has been sent
// for the text to quote.
func (s *saslSocket) readFailure() error {
	_, _ = s.in.Discard(4)
	class, _ := wire.ReadSized(s.in, maxSASLBytes) // what is missing stays empty
	text, _ := wire.ReadSized(s.in, maxSASLBytes)
	return fmt.Errorf("it answered %.100s: %.300q", class, text)
}

func (s *saslSocket) wraps() bool { return s.session.Protection() != kerberos.Authentication }

func (s *saslSocket) Read(p []byte) (int, error) {
	// The server does not answer the last token unless it fails. No frame or token is as
	// short as that status would make it.
	if !s.accepted {
		if status, _ := s.peekInt(); status == saslFailure {
			return 0, permanent(fmt.Errorf("the server knows the principal but does not admit it; check the cluster's hadoop.security.auth_to_local and hbase.rpc.protection: %w", s.readFailure()))
		}
		s.accepted = true
	}
	if !s.wraps() {
		return s.in.Read(p)
	}
	for len(s.unread) == 0 {
		token, err := wire.ReadSized(s.in, 2*maxResponseBytes) // Java ignores the size that we announce
		if err != nil {
			return 0, err
		}
		if s.unread, err = s.session.Unwrap(token); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *saslSocket) Write(p []byte) (written int, err error) {
	if !s.wraps() {
		return s.Conn.Write(p)
	}
	for message := range slices.Chunk(p, s.session.MaxMessage()) {
		if s.out, err = s.session.Wrap(append(s.out[:0], 0, 0, 0, 0), message); err != nil {
			return written, err
		}
		binary.BigEndian.PutUint32(s.out, uint32(len(s.out)-4))
		if _, err := s.Conn.Write(s.out); err != nil {
			return written, err
		}
		written += len(message)
	}
	return written, nil
}
