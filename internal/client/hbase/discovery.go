package hbase

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// role is a duty that one server has at a time, such as being the active master, with
// the address of the server last known to have it.
type role struct {
	name, service string
	znode         string
	// method is the RPC that asks a master for the holder. read extracts the holder from
	// its response.
	method string
	read   func(wire.Message) (server wire.Message)

	holder    atomic.Pointer[string]
	searching chan struct{} // a lock, so that concurrent callers share one lookup
	seed      int           // the seed to ask first; guarded by searching
}

func newMetaRole() *role {
	return &role{
		name: "hbase:meta", service: wire.ClientService, znode: "meta-region-server", method: "GetMetaRegionLocations",
		read: func(answer wire.Message) wire.Message {
			for location := range answer.All(wire.MetaLocation) {
				if location.Get(wire.LocationRegion).Uint(wire.RegionReplica) == 0 {
					return location.Get(wire.LocationServer)
				}
			}
			return nil
		},
		searching: make(chan struct{}, 1),
	}
}

func newMasterRole() *role {
	return &role{
		name: "the master", service: wire.MasterService, znode: "master", method: "GetActiveMaster",
		read:      func(answer wire.Message) wire.Message { return answer.Get(wire.ActiveMasterServer) },
		searching: make(chan struct{}, 1),
	}
}

// ask calls whoever holds a role. After any failure it is looked up afresh,
// since a server that has lost a role may go on saying "not yet" for ever.
func (c *Client) ask(ctx context.Context, r *role, method string, body wire.Message) (wire.Frame, error) {
	address, err := c.find(ctx, r)
	if err != nil {
		return wire.Frame{}, fmt.Errorf("cannot find %s: %w", r.name, err)
	}
	response, err := c.call(ctx, endpoint{*address, r.service}, method, body, nil)
	if err != nil {
		r.holder.CompareAndSwap(address, nil)
		return wire.Frame{}, fmt.Errorf("%s at %w", r.name, err)
	}
	return response, nil
}

func (c *Client) find(ctx context.Context, r *role) (*string, error) {
	select {
	case r.searching <- struct{}{}:
		defer func() { <-r.searching }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if address := r.holder.Load(); address != nil {
		return address, nil
	}
	seeds, query := c.config.ZooKeeper, c.queryZooKeeper
	if len(seeds) == 0 {
		seeds, query = c.config.Masters, c.queryMaster
	}
	failure := errors.New("no address is configured")
	for i := range seeds {
		seed := seeds[r.seed]
		// Move on even after an answer: if it was stale, the next seed may know better.
		r.seed = (r.seed + 1) % len(seeds)
		server, err := query(ctx, seed, r)
		if err == nil && server.Has(wire.ServerPort) {
			address := joinHostPort(server.Text(wire.ServerHost), server.Uint(wire.ServerPort))
			r.holder.Store(&address)
			return &address, nil
		}
		if err == nil {
			err = fmt.Errorf("%s names no server for it yet", seed)
		}
		if i == 0 || Permanent(err) {
			failure = err
		}
	}
	return nil, failure
}

func (c *Client) queryMaster(ctx context.Context, address string, r *role) (server wire.Message, err error) {
	response, err := c.call(ctx, endpoint{address, wire.RegistryService}, r.method, wire.Message{}, nil)
	return r.read(response.Body), err
}

func joinHostPort(host string, port uint64) string {
	return net.JoinHostPort(host, strconv.FormatUint(port, 10))
}
