package api

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/nekton/nekton/internal/client/kafka/source"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/store"
)

const noPipeline = "There is no pipeline %s"

// PipelineDetail is the answer at /pipelines/NAME.
type PipelineDetail struct {
	worker.Pipeline
	// Group is there with ?expand=group, which asks Kafka.
	Group *worker.Group `json:"group,omitempty"`
}

func (s *server) pipelines(r *http.Request) (int, any, error) {
	_ = s.CatchUp(r.Context()) // /health tells of that
	all := s.Pipelines()
	for _, p := range all {
		for i := range p.Tasks { // they are in the answer for one
			p.Tasks[i].Steps, p.Tasks[i].Errors = nil, nil
		}
	}
	return http.StatusOK, all, nil
}

func (s *server) pipeline(r *http.Request) (int, any, error) {
	p, err := s.find(r)
	detail := PipelineDetail{Pipeline: p}
	if err == nil && r.URL.Query().Get("expand") == "group" {
		detail.Group = new(s.Group(r.Context(), p.Name))
		detail.Lag = cmp.Or(p.Lag, detail.Group.Lag())
	}
	return http.StatusOK, detail, orNotFound(err, noPipeline, r)
}

func (s *server) skip(r *http.Request) (int, any, error) {
	at, err := readBody[record.Position](r)
	if err == nil {
		err = s.Skip(r.Context(), r.PathValue("name"), at)
	}
	if errors.Is(err, source.ErrActive) {
		err = worker.Conflict("nothing was skipped, since " + err.Error())
	}
	return http.StatusNoContent, nil, orNotFound(err, noPipeline, r)
}

func (s *server) noteMove(r *http.Request) (_ int, _ any, err error) {
	var move *store.Move
	if r.Method == http.MethodPut {
		move, err = readBody[*store.Move](r)
	}
	if err == nil {
		err = s.NoteMove(r.Context(), r.PathValue("name"), move)
	}
	return http.StatusNoContent, nil, orNotFound(err, noPipeline, r)
}
