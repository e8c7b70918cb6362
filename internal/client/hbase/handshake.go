package hbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/client/kerberos"
	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

// dialTimeout keeps a dead machine from holding up the search for a live one.
const dialTimeout = 10 * time.Second

var tlsFields = fault.TLSFields{Roots: "tls.root_cas_file or trust_store", ClientCerts: "tls.client_certs or key_store", Address: "tls.enabled"}

// version is the client version that we announce. Servers send no cell blocks, and omit
// some exceptions, to clients older than 1.3.
var version = wire.Message{}.AddString(wire.VersionText, "2.6.0").AddString(wire.VersionURL, "nekton").
	AddString(wire.VersionRevision, "").AddString(wire.VersionUser, "").AddString(wire.VersionDate, "").
	AddString(wire.VersionChecksum, "").AddUint(wire.VersionMajor, 2).AddUint(wire.VersionMinor, 6)

// open returns a socket that is ready for calls, and closes when ctx ends. A server says
// nothing to the connection's header unless it refuses it.
func (c *Client) open(ctx context.Context, to endpoint) (socket net.Conn, err error) {
	header := wire.Message{}.AddString(wire.ConnectionService, to.service).AddString(wire.ConnectionCodec, wire.Codec).Add(wire.ConnectionVersion, version)
	var greeting []byte
	if c.config.Kerberos != nil {
		socket, err = c.connectWithKerberos(ctx, to)
	} else {
		socket, err = c.connect(ctx, to)
		greeting, header = []byte(wire.SimplePreamble), header.Add(wire.ConnectionUser, wire.Message{}.AddString(wire.UserName, c.config.User))
	}
	if err != nil {
		return nil, err
	}
	_, _ = socket.Write(wire.AppendSized(greeting, header)) // a failure shows at the first read, with the server's reason
	return socket, nil
}

func (c *Client) connect(ctx context.Context, to endpoint) (net.Conn, error) {
	socket, err := c.config.TLS.Dial(ctx, to.address, dialTimeout)
	if err != nil {
		return nil, fault.Connection(err, tlsFields)
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	return socket, nil
}

// connectWithKerberos tries each principal that the server may have, and reports the
// first one's failure.
func (c *Client) connectWithKerberos(ctx context.Context, to endpoint) (_ net.Conn, failure error) {
	host, _, _ := net.SplitHostPort(to.address) // connect reports a bad address
	for _, server := range c.config.Kerberos.principals(to.service) {
		socket, err := c.connect(ctx, to)
		if err != nil {
			return nil, err
		}
		secured, err := c.config.Kerberos.authenticate(ctx, socket, server, host)
		if err == nil {
			c.protection.Store(new(secured.session.Protection()))
			return secured, nil
		}
		_ = socket.Close()
		if failure == nil || Permanent(failure) && !Permanent(err) {
			failure = c.explainSilence(err)
		}
	}
	return nil, failure
}

// explainSilence is for a connection that failed before the server's first answer.
func (c *Client) explainSilence(err error) error {
	switch {
	case fault.LastingTLS(err):
		return fault.Connection(err, tlsFields)
	case c.config.TLS == nil && fault.KindOf(err) == fault.Untyped && tlsconfig.HungUp(err):
		return errors.New("the server closed the connection without an answer; if it always does, it may need TLS")
	}
	return err
}

// refusal explains why a server turned a connection down.
func (c *Client) refusal(exception wire.Message) error {
	switch e := callException(exception); {
	case e.name != accessDenied:
		return e
	case c.config.Kerberos == nil:
		return permanent(errors.New("the server refuses simple authentication: it demands Kerberos, so set kerberos.keytab or kerberos.credential_cache"))
	}
	return permanent(fmt.Errorf("the server does not let %s connect; check the cluster's hbase-policy.xml", c.User()))
}

// User returns whom the client acts as.
func (c *Client) User() string {
	if c.config.Kerberos != nil {
		return cmp.Or(c.config.Kerberos.Login.Principal(), "(not logged in)")
	}
	return c.config.User
}

// Protection returns what the last connection agreed on, or "" without Kerberos.
func (c *Client) Protection() kerberos.Protection {
	if agreed := c.protection.Load(); agreed != nil {
		return *agreed
	}
	return ""
}
