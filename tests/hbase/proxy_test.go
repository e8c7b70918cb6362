//go:build integration

package hbase

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

const maxFrame = 64 << 20

// exchange is a request on its way to a real server.
type exchange struct {
	proxy          *proxy
	server, method string
	greeting       []byte
	request        wire.Frame
}

// withoutLastActions takes the last action of each region, if it has several,
// out of a Multi whose mutations have one cell each.
func (x exchange) withoutLastActions(t *testing.T) exchange {
	cells, err := wire.ParseCells(x.request.Cells)
	assert.NoError(t, err)
	var body wire.Message
	var block []byte
	for regionAction := range x.request.Body.All(wire.MultiRegionAction) {
		actions := slices.Collect(regionAction.All(wire.RegionActionAction))
		kept := wire.Message{}.Add(wire.RegionActionRegion, regionAction.Get(wire.RegionActionRegion))
		for i, action := range actions[:max(1, len(actions)-1)] {
			kept, block = kept.Add(wire.RegionActionAction, action), cells[i].Append(block)
		}
		body, cells = body.Add(wire.MultiRegionAction, kept), cells[len(actions):]
	}
	// Of two values for one field, Java takes the later.
	header := slices.Clone(x.request.Header).Add(wire.RequestCellBlock, wire.Message{}.AddUint(wire.CellBlockLength, uint64(len(block))))
	x.request = wire.Frame{Header: header, Body: body, Cells: block}
	return x
}

// refuse is the answer of a server that throws an exception.
func (x exchange) refuse(class string) *wire.Frame {
	return &wire.Frame{Header: wire.Message{}.AddUint(wire.ResponseCallID, x.request.Header.Uint(wire.RequestCallID)).
		Add(wire.ResponseException, wire.Message{}.AddString(wire.ExceptionClass, "org.apache.hadoop.hbase."+class))}
}

// interceptor answers an exchange, or returns nil to leave it unanswered. Only
// one runs at a time.
type interceptor func(exchange) *wire.Frame

// proxy stands before each server, and puts its own addresses in their answers.
type proxy struct {
	mu        sync.Mutex
	intercept interceptor
	fronts    map[int]int // by the server's port
}

// outputThrough starts the output behind a new proxy.
func (c cluster) outputThrough(fields string, intercept interceptor) *plugintest.Component {
	p := &proxy{intercept: intercept, fronts: map[int]int{}}
	p.mu.Lock()
	defer p.mu.Unlock()
	var master string
	for _, address := range append(c.do("regionServers"), c.master) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(c.t, err)
		c.t.Cleanup(func() { _ = listener.Close() })
		_, port, _ := net.SplitHostPort(address)
		number, _ := strconv.Atoi(port)
		master, p.fronts[number] = listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
		require.Greater(c.t, min(number, p.fronts[number]), 1<<14, "ports are swapped in place, so they must be equally long")
		go func() {
			for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
				go p.serve(socket, address)
			}
		}()
	}
	return outputAt(c.t, master, fields)
}

func (p *proxy) serve(socket net.Conn, server string) {
	defer socket.Close()
	greeting := make([]byte, len(wire.SimplePreamble))
	_, _ = io.ReadFull(socket, greeting) // the next read fails too
	header, err := wire.ReadSized(socket, maxFrame)
	greeting = wire.AppendSized(greeting, header)
	for err == nil {
		var request wire.Frame
		if request, err = wire.ReadFrame(socket, maxFrame); err != nil {
			return
		}
		p.mu.Lock()
		response := p.intercept(exchange{p, server, request.Header.Text(wire.RequestMethod), greeting, request})
		p.mu.Unlock()
		if response != nil {
			_, err = socket.Write(append(response.Head(), response.Cells...))
		}
	}
}

// forward delivers the request, at any time and as often as it is called. If it
// fails it returns an empty frame, which answers no call.
func (x exchange) forward() wire.Frame {
	socket, err := net.Dial("tcp", x.server)
	if err != nil {
		return wire.Frame{}
	}
	defer socket.Close()
	_, _ = socket.Write(slices.Concat(x.greeting, x.request.Head(), x.request.Cells))
	response, _ := wire.ReadFrame(socket, maxFrame)
	name := func(port int) []byte {
		return wire.Message{}.AddString(wire.ServerHost, "localhost").AddUint(wire.ServerPort, uint64(port))
	}
	for port, front := range x.proxy.fronts {
		if len(response.Body) > 0 {
			response.Body = bytes.ReplaceAll(response.Body, name(port), name(front))
		}
		response.Cells = bytes.ReplaceAll(response.Cells, fmt.Appendf(nil, "localhost:%d", port), fmt.Appendf(nil, "localhost:%d", front))
	}
	return response
}

func passOn(x exchange) *wire.Frame { return new(x.forward()) }
