//go:build integration

package faults

import (
	"encoding/binary"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// condition is what a link does to its traffic.
type condition string

const (
	healthy condition = "healthy"
	// refusing closes connections, and passes no request on.
	refusing condition = "refusing"
	// stalled passes requests on, and holds their answers back. For HBase it holds
	// back the clock's increment instead, which then draws a fresh timestamp.
	stalled condition = "stalled"
	// cut passes nothing either way, not even the end of a connection. As with TCP,
	// what was sent meanwhile arrives when the link is back.
	cut condition = "cut"
)

// link is one member's way to its source or to its destination.
type link struct {
	t testing.TB
	// hindered counts the messages that met the present condition.
	hindered atomic.Int64
	mishaps  *mishaps // nil for none

	mu        sync.Mutex
	condition condition
	changed   chan struct{}
}

func (l *link) set(c condition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.changed)
	l.condition, l.changed = c, make(chan struct{})
	l.hindered.Store(0)
}

// meets reports whether a message finds the link in a condition.
func (l *link) meets(c condition) (met bool, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.condition == c {
		l.hindered.Add(1)
	}
	return l.condition == c, l.changed
}

func (l *link) refuses() bool {
	met, _ := l.meets(refusing)
	return met
}

func (l *link) waitWhile(c condition) {
	if met, changed := l.meets(c); met {
		select {
		case <-changed:
		case <-l.t.Context().Done():
		}
	}
}

// mishaps picks the requests that a destination fails, all through the run.
type mishaps struct {
	mu     sync.Mutex
	random *rand.Rand
	count  int
}

func (m *mishaps) oneIn(n int) bool {
	if m == nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.random.IntN(n) > 0 {
		return false
	}
	m.count++
	return true
}

func (m *mishaps) total() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.count
}

// network holds the links by name. A client gives that as its Kafka client id or
// its HBase user, so all members can share the addresses that servers advertise.
type network struct {
	t     testing.TB
	links sync.Map
}

func (n *network) add(name string, m *mishaps) *link {
	l := &link{t: n.t, mishaps: m, condition: healthy, changed: make(chan struct{})}
	n.links.Store(name, l)
	return l
}

func (n *network) link(name string) *link {
	l, _ := n.links.Load(name)
	return l.(*link)
}

// proxyKafka returns the address of a new proxy for a broker.
func (n *network) proxyKafka(broker string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go n.relayKafka(client, broker)
		}
	}()
	return listener.Addr().String()
}

func (n *network) relayKafka(client net.Conn, address string) {
	defer client.Close()
	request := readKafkaFrame(client)
	if request == nil {
		return
	}
	const clientIDAt = 14 // after the size, the key, the version, the correlation id and its own length
	l := n.link(string(request[clientIDAt:][:binary.BigEndian.Uint16(request[clientIDAt-2:])]))
	l.waitWhile(cut)
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	go func() {
		defer client.Close()
		for {
			answer := readKafkaFrame(broker)
			l.waitWhile(cut)
			if answer == nil || l.mishaps.oneIn(100) {
				return
			}
			l.waitWhile(stalled)
			_, _ = client.Write(answer) // its next read fails too
		}
	}()
	for request != nil && !l.refuses() {
		_, _ = broker.Write(request) // as above
		request = readKafkaFrame(client)
		l.waitWhile(cut)
	}
}

// readKafkaFrame returns a message with its size in front, or nil at the end.
func readKafkaFrame(r io.Reader) []byte {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	if _, err := io.ReadFull(r, frame[4:]); err != nil {
		return nil
	}
	return frame
}

// serveHTTP returns a URL at which the link leads to a server.
func (l *link) serveHTTP(server http.Handler) string {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case l.refuses():
			panic(http.ErrAbortHandler) // how a handler drops its connection
		case l.mishaps.oneIn(50):
			w.WriteHeader(http.StatusServiceUnavailable)
		case l.mishaps.oneIn(100):
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			answer := httptest.NewRecorder()
			if server.ServeHTTP(answer, r); l.mishaps.oneIn(100) {
				panic(http.ErrAbortHandler)
			}
			l.waitWhile(stalled)
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w) // the client may have gone
		}
	}))
	l.t.Cleanup(front.Close)
	return front.URL
}
