package fault

import (
	"crypto/tls"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// handshakeError returns what a client gets from a server that sends these bytes and hangs up.
func handshakeError(t *testing.T, answer []byte) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = conn.Write(answer)
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	_, err = tls.Dial("tcp", listener.Addr().String(), nil)
	require.Error(t, err)
	return err
}

func alert(code byte) []byte { return []byte{21, 3, 3, 0, 2, 2, code} }

func TestARefusedHandshakeIsFatalAndNamed(t *testing.T) {
	helloOfTLS10 := append([]byte{22, 3, 1, 0, 42, 2, 0, 0, 38, 3, 1}, make([]byte, 36)...)
	for want, answers := range map[string][][]byte{
		"client certificate that it accepts, so check certs": {alert(42), alert(45), alert(46), alert(48), alert(49), alert(116)},
		"no cipher suite":                  {alert(40), alert(71)},
		"must offer TLS 1.2 or 1.3":        {alert(70), helloOfTLS10},
		"does not speak TLS, so check url": {[]byte("HTTP/1.1 400 Bad Request\r\n\r\n")},
	} {
		for _, answer := range answers {
			refusal := handshakeError(t, answer)
			for _, err := range []error{refusal, &net.OpError{Op: "proxyconnect", Err: refusal}} {
				err = Connection(err, TLSFields{ClientCerts: "certs", Address: "url"})
				assert.Equal(t, KindFatal, KindOf(err), err)
				assert.ErrorContains(t, err, want)
			}
		}
	}
}

func TestAServerThatIsShuttingDownIsTransient(t *testing.T) {
	for name, answer := range map[string][]byte{
		"hang-up": nil, "cut-off record": {22, 3, 3, 0, 42, 2},
		"close_notify": alert(0), "unexpected_message": alert(10), "internal_error": alert(80), "user_canceled": alert(90),
	} {
		assert.Equal(t, KindTransient, KindOf(Connection(handshakeError(t, answer), TLSFields{})), name)
	}
	assert.False(t, LastingTLS(nil))
}
