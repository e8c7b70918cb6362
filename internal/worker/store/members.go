package store

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/worker/supervisor"
)

const (
	// Heartbeat is how often a worker must Publish.
	Heartbeat = 3 * time.Second
	// memberTimeout is how long one may be silent before it drops out.
	memberTimeout = 10 * time.Second
	memberKey     = "worker/"
)

// Member is a worker, as it describes itself.
type Member struct {
	// ID is the host and port that Connect's API shows.
	ID string `json:"id"`
	// Machine tells apart workers that each listen on their own loopback address.
	Machine   string                       `json:"machine"`
	Pipelines map[string]supervisor.Report `json:"pipelines"`
	// Files has the path of each pipeline that comes from a file.
	Files map[string]string `json:"files,omitempty"`
}

// Key is unique in the cluster.
func (m Member) Key() string { return m.ID + "/" + m.Machine }

// heardMember is decoded only when somebody asks, which on most workers is never.
type heardMember struct {
	at     time.Time
	decode func() (Member, error)
}

// Publish tells the others of this worker.
func (s *Store) Publish(ctx context.Context, m Member) error {
	return s.statuses.append(ctx, encode(memberKey+m.Key(), m))
}

// Leave tells them that it has gone.
func (s *Store) Leave(ctx context.Context, m Member) error {
	return s.statuses.append(ctx, tombstone(memberKey+m.Key()), encode(endKey, struct{}{}))
}

// Peers returns the other workers that are alive, in no order.
func (s *Store) Peers(self Member) (peers []Member) {
	s.mu.Lock()
	maps.DeleteFunc(s.members, func(_ string, m heardMember) bool { return time.Since(m.at) > memberTimeout })
	members := maps.Clone(s.members)
	s.mu.Unlock()
	delete(members, self.Key())
	for _, heard := range members {
		if m, err := heard.decode(); err == nil {
			peers = append(peers, m)
		}
	}
	return peers
}

func (s *Store) applyStatuses(records []*kgo.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		key, isMember := strings.CutPrefix(string(r.Key), memberKey)
		if !isMember || r.Value == nil {
			delete(s.members, key)
			continue
		}
		heard := heardMember{at: time.Now()} // by our own clock, which may differ from the writer's
		if !s.loaded && r.Timestamp.Before(heard.at) {
			heard.at = r.Timestamp
		}
		heard.decode = sync.OnceValues(func() (Member, error) {
			m, err := decode[Member](r)
			if err != nil {
				s.Log.Warn("A worker is left out of the status: " + err.Error())
			}
			return m, err
		})
		s.members[key] = heard
	}
}
