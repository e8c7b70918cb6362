package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker/store"
)

// requestTimeout bounds what a request asks of Kafka.
const requestTimeout = 20 * time.Second

// Why a request is refused, beside Invalid and Conflict.
var (
	ErrNotFound = errors.New("there is no such pipeline")
	ErrNoTask   = errors.New("there is no such task")
	ErrExists   = errors.New("a pipeline has that name already")
)

// Conflict is what cannot be done in a pipeline's present state, or to one of its kind.
type Conflict string

func (c Conflict) Error() string { return string(c) }

const errNoCluster = Conflict("this worker runs only files; to take connectors, start it with a properties file")

// change reads the store to its end, and calls write with the pipeline as it then is, or
// with nil. When it returns, this worker has taken the change up.
func (w *Worker) change(ctx context.Context, name string, write func(context.Context, *Pipeline) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	w.writing.Lock()
	defer w.writing.Unlock()
	if err := w.store.Sync(ctx); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	defer w.accepted.Store(nil)
	defer w.refresh()
	if p, err := w.Pipeline(name); err == nil {
		return write(ctx, &p)
	}
	return write(ctx, nil)
}

func (w *Worker) changeExisting(ctx context.Context, name string, write func(context.Context, *Pipeline) error) error {
	return w.change(ctx, name, func(ctx context.Context, p *Pipeline) error {
		if p == nil {
			return ErrNotFound
		}
		return write(ctx, p)
	})
}

func (p *Pipeline) checkIsConnector() error {
	if p.File != "" {
		return Conflict(fmt.Sprintf("%s comes from the file %s, so change or remove that", p.Name, p.File))
	}
	return nil
}

// Validate returns Invalid if a config would be refused. It changes nothing.
func (w *Worker) Validate(config map[string]string) error {
	return w.validated(config, w.store.Entry(config["name"]).Config).problem
}

func (w *Worker) validated(config, stored map[string]string) source {
	if !w.HasCluster() {
		return source{problem: errNoCluster}
	}
	config, err := unhide(config, stored)
	if err != nil {
		return source{problem: err}
	}
	return w.sourceOf(config)
}

// accept returns a config as it is to be stored, or why it is refused.
func (w *Worker) accept(config, stored map[string]string) (map[string]string, error) {
	s := w.validated(config, stored)
	if s.problem == nil {
		w.accepted.Store(&s)
	}
	return s.config, s.problem
}

// Create adds a connector, which its config names.
func (w *Worker) Create(ctx context.Context, config map[string]string, target status.State) error {
	return w.change(ctx, config["name"], func(ctx context.Context, p *Pipeline) error {
		if p != nil {
			return ErrExists
		}
		return w.create(ctx, config, target)
	})
}

func (w *Worker) create(ctx context.Context, config map[string]string, target status.State) error {
	config, err := w.accept(config, nil)
	if err != nil {
		return err
	}
	return w.store.Create(ctx, config["name"], config, target)
}

// Put adds a connector, or replaces its config.
func (w *Worker) Put(ctx context.Context, config map[string]string) (created bool, err error) {
	err = w.change(ctx, config["name"], func(ctx context.Context, p *Pipeline) error {
		if created = p == nil; created {
			return w.create(ctx, config, status.Running)
		}
		return w.replace(ctx, p, config)
	})
	return created, err
}

// Patch sets some keys of a connector's config, and removes those that are nil.
func (w *Worker) Patch(ctx context.Context, name string, changes map[string]*string) error {
	return w.changeExisting(ctx, name, func(ctx context.Context, p *Pipeline) error {
		config := map[string]string{}
		maps.Copy(config, p.Config)
		for key, value := range changes {
			if delete(config, key); value != nil {
				config[key] = *value
			}
		}
		if p.File == "" && config["name"] != name {
			return Invalid{{Subject: "name", Text: "cannot be changed"}}
		}
		return w.replace(ctx, p, config)
	})
}

func (w *Worker) replace(ctx context.Context, p *Pipeline, config map[string]string) (err error) {
	if err := p.checkIsConnector(); err != nil {
		return err
	}
	if config, err = w.accept(config, p.Config); err != nil {
		return err
	}
	return w.store.SetConfig(ctx, p.Name, config)
}

// Delete removes a connector. Its group keeps its offsets.
func (w *Worker) Delete(ctx context.Context, name string) error {
	return w.changeExisting(ctx, name, func(ctx context.Context, p *Pipeline) error {
		if err := p.checkIsConnector(); err != nil {
			return err
		}
		return w.store.Delete(ctx, name)
	})
}

// Request asks for a state: Running, Paused or Stopped.
func (w *Worker) Request(ctx context.Context, name string, target status.State) error {
	return w.changeExisting(ctx, name, func(ctx context.Context, _ *Pipeline) error { return w.store.SetTarget(ctx, name, target) })
}

// Command has every worker do one of the store's actions.
func (w *Worker) Command(ctx context.Context, name, action string) error {
	return w.changeExisting(ctx, name, func(ctx context.Context, _ *Pipeline) error {
		return w.store.Command(ctx, name, store.Command{Action: action})
	})
}

// RestartTask restarts a pipeline on one worker.
func (w *Worker) RestartTask(ctx context.Context, name string, task int) error {
	return w.changeExisting(ctx, name, func(ctx context.Context, p *Pipeline) error {
		if task < 0 || task >= len(p.Tasks) || p.State == status.Stopped {
			return ErrNoTask
		}
		return w.store.Command(ctx, name, store.Command{Action: store.Restart, Worker: p.Tasks[task].key})
	})
}

// NoteMove keeps the note of "nekton move", or with nil drops it.
func (w *Worker) NoteMove(ctx context.Context, name string, move *store.Move) error {
	return w.changeExisting(ctx, name, func(ctx context.Context, _ *Pipeline) error { return w.store.SetMove(ctx, name, move) })
}
