package api

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
)

// FileClass is the connector.class that a pipeline from a file shows.
const FileClass = "nekton.Pipeline"

const sinkType = "sink"

// ConnectorInfo is the answer for one connector.
type ConnectorInfo struct {
	Name   string            `json:"name"`
	Config map[string]string `json:"config"`
	Tasks  []taskID          `json:"tasks"`
	Type   string            `json:"type"`
}

type taskID struct {
	Connector string `json:"connector"`
	Task      int    `json:"task"`
}

type taskInfo struct {
	ID     taskID            `json:"id"`
	Config map[string]string `json:"config"`
}

// Expansion is what GET /connectors?expand has for each connector.
type Expansion struct {
	Status *ConnectorStatus `json:"status,omitempty"`
	Info   *ConnectorInfo   `json:"info,omitempty"`
}

func shownConfig(p worker.Pipeline) map[string]string {
	if p.File != "" {
		return map[string]string{"name": p.Name, "connector.class": FileClass, "file": p.File}
	}
	return worker.Hide(p.Config)
}

func infoOf(p worker.Pipeline) ConnectorInfo {
	info := ConnectorInfo{Name: p.Name, Config: shownConfig(p), Type: sinkType}
	for i := range tasksOf(p) {
		info.Tasks = append(info.Tasks, taskID{p.Name, i})
	}
	return info
}

func (*server) info(p worker.Pipeline) any { return infoOf(p) }

func (*server) config(p worker.Pipeline) any { return shownConfig(p) }

func (*server) tasks(p worker.Pipeline) any {
	info, tasks := infoOf(p), []taskInfo{}
	for _, id := range info.Tasks {
		tasks = append(tasks, taskInfo{id, info.Config})
	}
	return tasks
}

func (s *server) list(r *http.Request) (int, any, error) {
	_ = s.CatchUp(r.Context()) // /health tells of that
	wanted, expands := r.URL.Query()["expand"]
	names, expanded := []string{}, map[string]Expansion{}
	for _, p := range s.Pipelines() {
		var e Expansion
		if slices.Contains(wanted, "status") {
			e.Status = new(s.statusOf(p))
		}
		if slices.Contains(wanted, "info") {
			e.Info = new(infoOf(p))
		}
		names, expanded[p.Name] = append(names, p.Name), e
	}
	if expands {
		return http.StatusOK, expanded, nil
	}
	return http.StatusOK, names, nil
}

type createRequest struct {
	Name         string   `json:"name"`
	Config       settings `json:"config"`
	InitialState string   `json:"initial_state"`
}

var initialStates = map[string]status.State{"": status.Running, "RUNNING": status.Running, "PAUSED": status.Paused, "STOPPED": status.Stopped}

func (s *server) create(r *http.Request) (int, any, error) {
	request, err := readBody[createRequest](r)
	if err != nil {
		return 0, nil, err
	}
	name := strings.TrimSpace(request.Name)
	target, known := initialStates[strings.ToUpper(request.InitialState)]
	if !known {
		return 0, nil, refuse(http.StatusBadRequest, "initial_state must be RUNNING, PAUSED or STOPPED")
	}
	config, err := request.Config.named(name)
	if err == nil {
		err = s.Create(r.Context(), config, target)
	}
	if errors.Is(err, worker.ErrExists) {
		err = refuse(http.StatusConflict, "Connector %s already exists", name)
	}
	return s.written(name, true, err)
}

func (s *server) put(r *http.Request) (int, any, error) {
	given, err := readBody[settings](r)
	if err != nil {
		return 0, nil, err
	}
	config, err := given.named(r.PathValue("name"))
	if err != nil {
		return 0, nil, err
	}
	created, err := s.Put(r.Context(), config)
	return s.written(r.PathValue("name"), created, err)
}

func (s *server) patch(r *http.Request) (int, any, error) {
	given, err := readBody[settings](r)
	if err != nil {
		return 0, nil, err
	}
	changes := map[string]*string{}
	for key, value := range given {
		changes[key] = (*string)(value)
	}
	return s.written(r.PathValue("name"), false, orNotFound(s.Patch(r.Context(), r.PathValue("name"), changes), notFound, r))
}

func (s *server) written(name string, created bool, err error) (int, any, error) {
	if err != nil {
		return 0, nil, err
	}
	p, err := s.Pipeline(name)
	if created {
		p.Tasks = nil // Connect has none yet, and scripts compare this body
		return http.StatusCreated, located{"/connectors/" + url.PathEscape(name), infoOf(p)}, err
	}
	return http.StatusOK, infoOf(p), err
}

func (s *server) delete(r *http.Request) (int, any, error) {
	return http.StatusNoContent, nil, orNotFound(s.Delete(r.Context(), r.PathValue("name")), notFound, r)
}
