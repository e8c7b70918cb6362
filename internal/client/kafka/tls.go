package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nekton/nekton/internal/client/tlsconfig"
	"github.com/nekton/nekton/internal/fault"
)

const (
	dialTimeout = 10 * time.Second // franz-go's own, handshake included
	// slowHandshake is how long a listener may be silent before it is tried in plaintext.
	slowHandshake = time.Second
)

var tlsFields = fault.TLSFields{Roots: "tls.root_cas_file or trust_store", ClientCerts: "tls.client_certs or key_store", Address: "tls.enabled and the broker's port"}

// tlsDialer tells a plaintext listener from a broker that is restarting. The
// former reads a TLS greeting as the size of a huge request, and hangs up or
// waits for the rest, so the handshake's error alone looks like an outage.
func tlsDialer(source *tlsconfig.Source) dialFunc {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		tryPlaintext := func() {
			if answersPlaintext(ctx, address) {
				cancel(fault.ErrPlaintext)
			}
		}
		defer time.AfterFunc(slowHandshake, tryPlaintext).Stop()

		conn, err := source.Dial(ctx, address, dialTimeout)
		if tlsconfig.HungUp(err) {
			tryPlaintext()
		}
		if err != nil && errors.Is(context.Cause(ctx), fault.ErrPlaintext) {
			return nil, fault.ErrPlaintext
		}
		return conn, err
	}
}

// answersPlaintext asks for the broker's API versions. That request needs no
// authentication, and carries nothing about the client.
func answersPlaintext(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return false
	}
	context.AfterFunc(ctx, func() { conn.Close() })

	const correlationID = 1
	request := new(kmsg.RequestFormatter).AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), correlationID)
	if _, err := conn.Write(request); err != nil {
		return false
	}
	var answer struct{ Size, CorrelationID int32 }
	return binary.Read(conn, binary.BigEndian, &answer) == nil && answer.CorrelationID == correlationID
}
