package hbase

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// dialTimeout keeps a dead machine from holding up the search for a live one.
const dialTimeout = 10 * time.Second

// version is the client version that we announce. Servers send no cell blocks, and omit
// some exceptions, to clients older than 1.3.
var version = wire.Message{}.AddString(wire.VersionText, "2.6.0").AddString(wire.VersionURL, "nekton").
	AddString(wire.VersionRevision, "").AddString(wire.VersionUser, "").AddString(wire.VersionDate, "").
	AddString(wire.VersionChecksum, "").AddUint(wire.VersionMajor, 2).AddUint(wire.VersionMinor, 6)

// open returns a socket that is ready for calls. A server says nothing unless
// it refuses the connection.
func open(ctx context.Context, config *Config, to endpoint) (socket net.Conn, err error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if config.TLS != nil {
		socket, err = (&tls.Dialer{NetDialer: dialer, Config: config.TLS}).DialContext(ctx, "tcp", to.address)
	} else {
		socket, err = dialer.DialContext(ctx, "tcp", to.address)
	}
	if err != nil {
		return nil, err
	}
	header := wire.Message{}.Add(wire.ConnectionUser, wire.Message{}.AddString(wire.UserName, config.User)).
		AddString(wire.ConnectionService, to.service).AddString(wire.ConnectionCodec, wire.Codec).Add(wire.ConnectionVersion, version)
	// Kerberos belongs here: another preamble, a SASL exchange before the header,
	// and a socket that wraps what follows.
	_, _ = socket.Write(wire.AppendSized([]byte(wire.SimplePreamble), header)) // a failure shows at the first read, with the server's reason
	return socket, nil
}

// refusal explains why a server turned a connection down.
func refusal(exception wire.Message) error {
	e := callException(exception)
	if e.name == accessDenied {
		return permanent(errors.New("the server refuses simple authentication: it demands Kerberos, which nekton does not support"))
	}
	return e
}
