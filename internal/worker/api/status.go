package api

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/store"
)

// The states, as Connect names them.
const (
	Unassigned = "UNASSIGNED"
	Running    = "RUNNING"
	Paused     = "PAUSED"
	Stopped    = "STOPPED"
	Failed     = "FAILED"
	restarting = "RESTARTING"
)

var connectStates = map[status.State]string{
	status.Starting: Unassigned, status.Running: Running, status.Waiting: Running, status.Paused: Paused,
	status.Stopped: Stopped, status.Finished: Stopped, status.Failed: Failed,
}

// ConnectorStatus is the answer at /status.
type ConnectorStatus struct {
	Name      string      `json:"name"`
	Connector State       `json:"connector"`
	Tasks     []TaskState `json:"tasks"`
	Type      string      `json:"type"`
}

// State is a connector's or a task's.
type State struct {
	State    string `json:"state"`
	WorkerID string `json:"worker_id"`
	Version  string `json:"version"`
	Trace    string `json:"trace,omitempty"`
}

// TaskState is the State on one worker.
type TaskState struct {
	ID int `json:"id"`
	State
}

// tasksOf is empty for a pipeline that is stopped everywhere, as in Connect.
func tasksOf(p worker.Pipeline) []worker.Task {
	if connectStates[p.State] == Stopped {
		return nil
	}
	return p.Tasks
}

func (s *server) statusOf(p worker.Pipeline) ConnectorStatus {
	whole := ConnectorStatus{Name: p.Name, Type: sinkType, Connector: State{State: connectStates[p.State], WorkerID: p.Tasks[0].Worker, Version: s.version}}
	for i, t := range tasksOf(p) {
		task := TaskState{i, State{State: connectStates[t.State], WorkerID: t.Worker, Version: s.version}}
		if t.State == status.Failed {
			task.Trace = t.Cause
		}
		whole.Tasks = append(whole.Tasks, task)
	}
	// In Connect a connector outlives its failed tasks, and fails only if it cannot start.
	if p.State == status.Failed && !slices.ContainsFunc(p.Tasks, func(t worker.Task) bool { return !t.Unbuilt }) {
		whole.Connector.Trace = p.Cause
	} else if p.State == status.Failed {
		whole.Connector.State = connectStates[p.Requested]
	}
	return whole
}

func (s *server) status(p worker.Pipeline) any { return s.statusOf(p) }

func taskOf(r *http.Request) (int, error) {
	task, err := strconv.Atoi(r.PathValue("task"))
	if err != nil {
		return 0, refuse(http.StatusNotFound, "HTTP 404 Not Found")
	}
	return task, nil
}

func (s *server) taskStatus(r *http.Request) (int, any, error) {
	task, err := taskOf(r)
	if err != nil {
		return 0, nil, err
	}
	if p, err := s.find(r); err == nil && 0 <= task && task < len(tasksOf(p)) {
		return http.StatusOK, s.statusOf(p).Tasks[task], nil
	}
	return 0, nil, refuse(http.StatusNotFound, "No status found for task %s-%d", r.PathValue("name"), task)
}

func (s *server) request(target status.State, answer int) handler {
	return func(r *http.Request) (int, any, error) {
		return answer, nil, orNotFound(s.Request(r.Context(), r.PathValue("name"), target), "Unknown connector %s", r)
	}
}

const unknownConnector = "Unknown connector: %s"

// restart restarts the tasks even without includeTasks, since they are all that there is.
func (s *server) restart(r *http.Request) (int, any, error) {
	isSet := func(option string) bool { return strings.EqualFold(r.URL.Query().Get(option), "true") }
	action := store.Restart
	if isSet("onlyFailed") {
		action = store.RestartFailed
	}
	p, err := s.find(r)
	if err == nil {
		err = s.Command(r.Context(), p.Name, action)
	}
	if err != nil || !isSet("includeTasks") && !isSet("onlyFailed") {
		return http.StatusNoContent, nil, orNotFound(err, unknownConnector, r)
	}
	plan := s.statusOf(p)
	mark := func(state *State) {
		if state.State != Stopped && (action == store.Restart || state.State == Failed) {
			state.State = restarting
		}
	}
	mark(&plan.Connector)
	for i := range plan.Tasks {
		mark(&plan.Tasks[i].State)
	}
	return http.StatusAccepted, plan, nil
}

func (s *server) restartTask(r *http.Request) (int, any, error) {
	task, err := taskOf(r)
	if err == nil {
		err = s.RestartTask(r.Context(), r.PathValue("name"), task)
	}
	if errors.Is(err, worker.ErrNoTask) {
		err = refuse(http.StatusNotFound, "Unknown task: %s-%d", r.PathValue("name"), task)
	}
	return http.StatusNoContent, nil, orNotFound(err, unknownConnector, r)
}

type activeTopics struct {
	Topics []string `json:"topics"`
}

// topics answers for any name, as Connect does.
func (s *server) topics(r *http.Request) (int, any, error) {
	p, _ := s.find(r)
	return http.StatusOK, map[string]activeTopics{r.PathValue("name"): {p.Topics()}}, nil
}

func (s *server) resetTopics(r *http.Request) (int, any, error) {
	if err := s.Command(r.Context(), r.PathValue("name"), store.ForgetTopics); !errors.Is(err, worker.ErrNotFound) {
		return http.StatusAccepted, nil, err
	}
	return http.StatusAccepted, nil, nil
}
