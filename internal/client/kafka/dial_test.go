package kafka

import (
	"cmp"
	"context"
	"io"
	"net"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestTheNewCoordinatorIsFoundWhenAProxyAnswersForTheOld(t *testing.T) {
	for name, proxy := range map[string]func(net.Conn) (net.Conn, error){
		"it hangs up after the request": func(c net.Conn) (net.Conn, error) { return deadEnd{c, io.EOF}, nil },
		"it resets the connection": func(c net.Conn) (net.Conn, error) {
			return deadEnd{c, &net.OpError{Op: "read", Err: syscall.ECONNRESET}}, nil
		},
		"it hangs up in a TLS handshake": func(c net.Conn) (net.Conn, error) { return nil, cmp.Or(c.Close(), io.EOF) },
	} {
		t.Run(name, func(t *testing.T) {
			server, err := kfake.NewCluster(kfake.NumBrokers(2))
			require.NoError(t, err)
			defer server.Close()
			living := server.CoordinatorFor("group")
			dead := 1 - living
			addresses := server.ListenAddrs()
			server.ControlKey(kmsg.FindCoordinator.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) { // once
				host, port, _ := net.SplitHostPort(addresses[dead])
				number, _ := strconv.Atoi(port)
				response := request.ResponseKind().(*kmsg.FindCoordinatorResponse)
				response.Coordinators = []kmsg.FindCoordinatorResponseCoordinator{{Key: "group", NodeID: dead, Host: host, Port: int32(number)}}
				return response, nil, true
			})
			dial := func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, network, address)
				if err == nil && address == addresses[dead] {
					return proxy(conn)
				}
				return conn, err
			}
			client, err := Cluster{dial: dial, options: []kgo.Opt{kgo.SeedBrokers(addresses[dead], addresses[living])}}.NewClient()
			require.NoError(t, err)
			defer client.Close()

			heartbeat := kmsg.NewPtrHeartbeatRequest()
			heartbeat.Group = "group"
			_, err = heartbeat.RequestWith(t.Context(), client)
			require.NoError(t, err)
		})
	}
}

// deadEnd drops whatever is written, and fails every read.
type deadEnd struct {
	net.Conn
	err error
}

func (d deadEnd) Read([]byte) (int, error)  { return 0, d.err }
func (deadEnd) Write(p []byte) (int, error) { return len(p), nil }
