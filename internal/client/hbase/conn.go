package hbase

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/record"
)

// maxResponseBytes is far above any answer to what this client asks.
const maxResponseBytes = 64 << 20

// conn carries any number of calls at once, and matches answers by call id.
type conn struct {
	timeout time.Duration
	// life is cancelled, with the cause, when the connection can serve no more calls.
	life  context.Context
	close context.CancelCauseFunc
	// socket is the write lock: a writer takes the socket out, and puts it back when done.
	// It is empty until the handshake ends.
	socket chan net.Conn

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan<- wire.Frame
}

// dial returns at once. Calls wait for the handshake.
func dial(client *Client, to endpoint) *conn {
	c := &conn{timeout: client.config.Timeout, socket: make(chan net.Conn, 1), waiting: map[uint64]chan<- wire.Frame{}}
	c.life, c.close = context.WithCancelCause(context.Background())
	go func() { c.close(c.run(client, to)) }()
	return c
}

func (c *conn) alive() bool { return c.life.Err() == nil }

func (c *conn) run(client *Client, to endpoint) error {
	socket, err := client.open(c.life, to)
	if err != nil {
		return err
	}
	c.socket <- socket

	for in, answered := bufio.NewReader(socket), false; ; answered = true {
		response, err := wire.ReadFrame(in, maxResponseBytes)
		switch {
		case err != nil && !answered:
			return client.explainSilence(err)
		case err != nil:
			return fmt.Errorf("the connection was lost: %w", err)
		}
		id := response.Header.Uint(wire.ResponseCallID)
		if uint32(id) == wire.RefusalID {
			return client.refusal(response.Header.Get(wire.ResponseException))
		}
		if answer := c.withdraw(id); answer != nil {
			answer <- response
		}
	}
}

func (c *conn) call(ctx context.Context, method string, body wire.Message, cells []byte) (wire.Frame, error) {
	// A silent server may be gone without a trace, so the next call dials again.
	overdue := time.AfterFunc(c.timeout, func() { c.close(fmt.Errorf("no answer within %s", c.timeout)) })
	defer overdue.Stop()
	id, answer := c.enlist()
	defer c.withdraw(id)

	header := wire.Message{}.AddUint(wire.RequestCallID, id).AddString(wire.RequestMethod, method).
		AddTrue(wire.RequestHasParam).AddUint(wire.RequestTimeout, uint64(min(c.timeout.Milliseconds(), math.MaxInt32)))
	if len(cells) > 0 {
		header = header.Add(wire.RequestCellBlock, wire.Message{}.AddUint(wire.CellBlockLength, uint64(len(cells))))
	}
	if err := c.send(ctx, wire.Frame{Header: header, Body: body, Cells: cells}); err != nil {
		return wire.Frame{}, err
	}

	select {
	case response := <-answer:
		return response, exceptionIn(response.Header)
	case <-ctx.Done():
		return wire.Frame{}, context.Cause(ctx)
	case <-c.life.Done():
	}
	select {
	case response := <-answer: // an answer that arrived just before the connection closed
		return response, exceptionIn(response.Header)
	default:
		return wire.Frame{}, context.Cause(c.life)
	}
}

// send writes a request unless ctx or the connection ends first. It does not report a
// failed write. The reading goroutine will fail too, and may first receive the server's
// explanation.
func (c *conn) send(ctx context.Context, request wire.Frame) error {
	select {
	case socket := <-c.socket:
		// Checked at the last moment, so that a timestamp which was drawn after
		// another writer took over is never used.
		if err := cmp.Or(context.Cause(ctx), record.LeaseOf(ctx).Check()); err != nil {
			c.socket <- socket
			return err
		}
		stop := context.AfterFunc(ctx, func() { c.close(errors.New("a request was abandoned half way")) })
		defer stop()
		if _, err := (&net.Buffers{request.Head(), request.Cells}).WriteTo(socket); err == nil {
			c.socket <- socket
		}
	case <-ctx.Done():
	case <-c.life.Done():
	}
	return nil
}

func (c *conn) enlist() (id uint64, answer <-chan wire.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID = c.lastID%math.MaxInt32 + 1 // Java reads it as signed
	slot := make(chan wire.Frame, 1)
	c.waiting[c.lastID] = slot
	return c.lastID, slot
}

func (c *conn) withdraw(id uint64) chan<- wire.Frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}
