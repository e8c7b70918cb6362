package store

import (
	"context"
	"maps"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/plugin/status"
)

// A record's key is one of these, and then a pipeline's name.
const (
	configKey  = "config/"
	stateKey   = "state/"
	moveKey    = "move/"
	commandKey = "command/"
)

// endKey follows tombstones. Compaction removes those, and a reader could never
// get to the end of a log that ended in one.
const endKey = "end"

// Entry is what is stored under a pipeline's name.
type Entry struct {
	// Config is a connector's, as it was sent. It is nil for a pipeline from a file.
	Config map[string]string
	// Target is the state that was asked for, or empty.
	Target status.State
	Move   *Move
	// ConfigErr and TargetErr say why those could not be read.
	ConfigErr, TargetErr error
	// ConfigOffset and StopOffset are those of the latest config and the latest request to stop.
	ConfigOffset, StopOffset int64
}

// IsConnector reports whether a config is stored, readable or not.
func (e Entry) IsConnector() bool { return e.Config != nil || e.ConfigErr != nil }

// Move is what "nekton move" must know to finish or undo its work after an interruption.
type Move struct {
	// State is the connector's before the move, as Connect names it.
	State string `json:"state"`
}

// Command is for the workers that are running when it is given.
type Command struct {
	Action string `json:"action"`
	// Worker is the one Member's Key that it is for, or empty for all.
	Worker string `json:"worker,omitempty"`
}

// The actions of a Command.
const (
	Restart       = "restart"
	RestartFailed = "restart_failed"
	ForgetTopics  = "forget_topics"
)

type configBody struct {
	Config map[string]string `json:"config"`
}

type stateBody struct {
	State status.State `json:"state"`
}

// Entries returns what has been read so far, by name. The configs must not be changed.
func (s *Store) Entries() map[string]Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.entries)
}

// Entry is Entries for one name.
func (s *Store) Entry(name string) Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[name]
}

// Create stores a connector. Its state goes first, so that no worker starts one that should be stopped.
func (s *Store) Create(ctx context.Context, name string, config map[string]string, target status.State) error {
	return s.write(ctx, encode(stateKey+name, stateBody{target}), encode(configKey+name, configBody{config}))
}

// SetConfig replaces a connector's config.
func (s *Store) SetConfig(ctx context.Context, name string, config map[string]string) error {
	return s.write(ctx, encode(configKey+name, configBody{config}))
}

// SetTarget asks for a state.
func (s *Store) SetTarget(ctx context.Context, name string, target status.State) error {
	return s.write(ctx, encode(stateKey+name, stateBody{target}))
}

// SetMove notes a move, or with nil that it is over.
func (s *Store) SetMove(ctx context.Context, name string, move *Move) error {
	if move == nil {
		return s.write(ctx, tombstone(moveKey+name), encode(endKey, struct{}{}))
	}
	return s.write(ctx, encode(moveKey+name, *move))
}

// Command tells the workers to do something to a pipeline.
func (s *Store) Command(ctx context.Context, name string, c Command) error {
	return s.write(ctx, encode(commandKey+name, c))
}

// Delete removes all that is stored under a name.
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.write(ctx, tombstone(configKey+name), tombstone(stateKey+name), tombstone(moveKey+name), tombstone(commandKey+name), encode(endKey, struct{}{}))
}

func (s *Store) write(ctx context.Context, records ...*kgo.Record) error {
	if err := s.configs.append(ctx, records...); err != nil {
		return err
	}
	return s.Sync(ctx)
}

func (s *Store) applyConfigs(records []*kgo.Record) {
	for _, r := range records {
		kind, name, _ := strings.Cut(string(r.Key), "/")
		s.mu.Lock()
		e, loaded := s.entries[name], s.loaded
		if e.apply(kind+"/", r); e.IsConnector() || e.Target != "" || e.TargetErr != nil || e.Move != nil {
			s.entries[name] = e
		} else {
			delete(s.entries, name)
		}
		s.mu.Unlock()
		if kind+"/" == commandKey && r.Value != nil && loaded {
			if c, err := decode[Command](r); err != nil {
				s.Log.Warn("A command is ignored: " + err.Error())
			} else {
				s.OnCommand(name, c)
			}
		}
	}
	s.Changed()
}

func (e *Entry) apply(kind string, r *kgo.Record) {
	switch kind {
	case configKey:
		var body configBody
		if e.ConfigErr, e.ConfigOffset = nil, r.Offset; r.Value != nil {
			body, e.ConfigErr = decode[configBody](r)
		}
		e.Config = body.Config
	case stateKey:
		var body stateBody
		if e.TargetErr = nil; r.Value != nil {
			body, e.TargetErr = decode[stateBody](r)
		}
		if e.Target = body.State; e.Target == status.Stopped {
			e.StopOffset = r.Offset
		}
	case moveKey:
		e.Move = nil
		if move, err := decode[Move](r); err == nil {
			e.Move = &move
		}
	}
}
