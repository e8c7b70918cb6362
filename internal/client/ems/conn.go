package ems

import (
	"context"
	"net"
	"time"
)

// lastWordsTimeout bounds the wait for an answer that is already here, if there is one.
const lastWordsTimeout = time.Second

func (c Config) dial(ctx context.Context, _, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout) // a transport's dial outlives its request
	defer cancel()
	conn, err := c.Proxy.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	open, end := context.WithCancel(context.Background())
	return &listeningConn{Conn: conn, ended: open.Done(), end: end}, nil
}

// listeningConn holds back a write error until the answer has been read. A
// gateway may send 401 and hang up in mid-upload. http.Transport reports
// whichever it sees first, and a refused key must not pass for an outage.
type listeningConn struct {
	net.Conn
	ended <-chan struct{}
	end   func()
}

func (c *listeningConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil {
		select {
		case <-c.ended:
		case <-time.After(lastWordsTimeout):
		}
	}
	return n, err
}

func (c *listeningConn) Close() error {
	c.end()
	return c.Conn.Close()
}
