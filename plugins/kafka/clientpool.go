package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/kafka"
	"github.com/nekton/nekton/internal/plugin"
)

// firstWritePatience bounds how long a client that is stuck keeps the pool from growing.
const firstWritePatience = silenceLimit

// clientPool lends a client to each write. A client costs about 100 kB and a connection
// to every broker, so the pool grows by one at a time: while the newest is on its first
// write, the others wait for whichever client is free first. That ends with the first
// sign of trouble, or healthy writes would queue behind those that are being retried.
type clientPool struct {
	cluster kafka.Cluster
	options []kgo.Opt
	freed   chan struct{}

	mu       sync.Mutex
	idle     []*kafka.Client // a stack, so that spare clients drop their connections
	newest   *kafka.Client   // until it comes back
	newestAt time.Time
	troubled bool
	closed   bool
}

func newClientPool(cluster kafka.Cluster, options ...kgo.Opt) *clientPool {
	return &clientPool{cluster: cluster, options: options, freed: make(chan struct{}, 1)}
}

// take returns a client that the caller must put back or close.
func (p *clientPool) take(ctx context.Context) (*kafka.Client, error) {
	for {
		client, wait, err := p.tryTake()
		if wait <= 0 {
			return client, err
		}
		select {
		case <-p.freed:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, plugin.ErrAbandoned
		}
	}
}

func (p *clientPool) tryTake() (client *kafka.Client, wait time.Duration, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		client, p.idle = p.idle[last], p.idle[:last]
		if last > 0 || p.newest == nil {
			plugin.Wake(p.freed) // there is room for another who waits
		}
		return client, 0, nil
	}
	if p.newest != nil && !p.troubled {
		if wait = firstWritePatience - time.Since(p.newestAt); wait > 0 {
			return nil, wait, nil
		}
		p.troubled = true
	}
	client, err = p.cluster.NewClient(p.options...)
	p.newest, p.newestAt = client, time.Now()
	return client, 0, err
}

func (p *clientPool) put(client *kafka.Client) {
	client.HoldTo(nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	if client == p.newest {
		p.newest = nil
	}
	if plugin.Wake(p.freed); p.closed {
		client.Close()
	} else {
		p.idle = append(p.idle, client)
	}
}

func (p *clientPool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range p.idle {
		client.Close()
	}
	p.idle, p.troubled = nil, true
}

func (p *clientPool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.closeIdle()
}
