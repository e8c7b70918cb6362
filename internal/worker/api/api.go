// Package api serves Kafka Connect's REST API, and nekton's own routes beside it. The status
// codes, bodies and messages of Connect's routes are those of its version 4.1.
package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/plugin/metrics"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/guard"
)

// PublicPaths are for probes, which cannot sign in. They tell nothing of any pipeline.
var PublicPaths = []string{"/ping", "/ready"}

type server struct {
	*worker.Worker
	version string
}

// A handler returns the status and the body of its answer. The body is written as JSON, unless it is nil.
type handler func(r *http.Request) (status int, body any, err error)

// New returns every route of a worker.
func New(w *worker.Worker, version string, console http.Handler) http.Handler {
	s, mux := &server{w, version}, http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /{$}":                                       s.root,
		"GET /connectors":                                s.list,
		"POST /connectors":                               s.create,
		"GET /connectors/{name}":                         s.reading(notFound, s.info),
		"DELETE /connectors/{name}":                      s.delete,
		"GET /connectors/{name}/config":                  s.reading(notFound, s.config),
		"PUT /connectors/{name}/config":                  s.put,
		"PATCH /connectors/{name}/config":                s.patch,
		"GET /connectors/{name}/status":                  s.reading("No status found for connector %s", s.status),
		"GET /connectors/{name}/tasks":                   s.reading(notFound, s.tasks),
		"GET /connectors/{name}/tasks/{task}/status":     s.taskStatus,
		"POST /connectors/{name}/tasks/{task}/restart":   s.restartTask,
		"GET /connectors/{name}/topics":                  s.topics,
		"PUT /connectors/{name}/topics/reset":            s.resetTopics,
		"PUT /connectors/{name}/pause":                   s.request(status.Paused, http.StatusAccepted),
		"PUT /connectors/{name}/resume":                  s.request(status.Running, http.StatusAccepted),
		"PUT /connectors/{name}/stop":                    s.request(status.Stopped, http.StatusNoContent),
		"POST /connectors/{name}/restart":                s.restart,
		"GET /connectors/{name}/offsets":                 s.offsets,
		"PATCH /connectors/{name}/offsets":               s.alterOffsets,
		"DELETE /connectors/{name}/offsets":              s.resetOffsets,
		"GET /connector-plugins":                         s.plugins,
		"GET /connector-plugins/{class}/config":          s.pluginConfig,
		"PUT /connector-plugins/{class}/config/validate": s.validate,
		"GET /pipelines":                                 s.pipelines,
		"GET /pipelines/{name}":                          s.pipeline,
		"POST /pipelines/{name}/skip":                    s.skip,
		"PUT /pipelines/{name}/move":                     s.noteMove,
		"DELETE /pipelines/{name}/move":                  s.noteMove,
	} {
		mux.Handle(pattern, s.whenReady(s.serve(handle)))
	}
	mux.Handle("GET /health", s.serve(s.health))
	mux.Handle("GET /metrics", metrics.Handler(w.Metrics(), true))
	mux.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "pong") })
	mux.Handle("GET /ready", s.whenReady(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "OK") })))
	mux.Handle("/ui/", http.StripPrefix("/ui", console))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { route(mux, w, r) })
}

// route takes a path with a final slash, as Connect does, and gives the mux's own refusals Connect's body.
func route(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	if path := r.URL.EscapedPath(); len(path) > 1 && strings.HasSuffix(path, "/") && !strings.HasPrefix(path, "/ui/") {
		r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(r.URL.RawPath, "/")
	}
	if _, pattern := mux.Handler(r); pattern == "" {
		w = &refusalWriter{ResponseWriter: w}
	}
	mux.ServeHTTP(w, r)
}

type refusalWriter struct{ http.ResponseWriter }

func (w *refusalWriter) WriteHeader(status int) {
	guard.Refuse(w.ResponseWriter, status, fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

func (*refusalWriter) Write(text []byte) (int, error) { return len(text), nil }

func (s *server) whenReady(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.Ready(); err != nil {
			guard.Refuse(w, http.StatusServiceUnavailable, "The worker is not ready: "+s.Loader.Redact(err.Error()))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// located is a body with the path of what has been created.
type located struct {
	path string
	body any
}

func (s *server) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body, err := handle(r)
		if created, ok := body.(located); ok {
			w.Header().Set("Location", created.path)
			body = created.body
		}
		switch {
		case errors.As(err, new(*http.MaxBytesError)):
			guard.RefuseLargeBody(w)
		case err != nil:
			refusal := s.explain(err)
			guard.Refuse(w, refusal.Code, refusal.Message)
		case body == nil:
			w.WriteHeader(status)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Cache-Control", "no-store")
			w.WriteHeader(status)
			_ = json.MarshalWrite(w, body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // the client may have gone
		}
	})
}

func (s *server) explain(err error) *guard.Refusal {
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return refusal
	}
	if faults, ok := errors.AsType[worker.Invalid](err); ok {
		return refuse(http.StatusBadRequest, "Connector configuration is invalid and contains the following %d error(s):\n%v\n"+
			"You can also find the above list of errors at the endpoint `/connector-plugins/{connectorType}/config/validate`", len(faults), faults)
	}
	status := http.StatusInternalServerError
	if errors.As(err, new(worker.Conflict)) {
		status = http.StatusConflict
	}
	return refuse(status, "%s", s.Loader.Redact(err.Error()))
}

func refuse(status int, format string, args ...any) *guard.Refusal {
	return &guard.Refusal{Code: status, Message: fmt.Sprintf(format, args...)}
}

const notFound = "Connector %s not found"

// orNotFound words ErrNotFound as Connect does on the route at hand.
func orNotFound(err error, format string, r *http.Request) error {
	if errors.Is(err, worker.ErrNotFound) {
		return refuse(http.StatusNotFound, format, r.PathValue("name"))
	}
	return err
}

// find reads the store to its end first, if Kafka answers.
func (s *server) find(r *http.Request) (worker.Pipeline, error) {
	_ = s.CatchUp(r.Context()) // /health tells of that
	return s.Pipeline(r.PathValue("name"))
}

func (s *server) reading(missing string, show func(worker.Pipeline) any) handler {
	return func(r *http.Request) (int, any, error) {
		p, err := s.find(r)
		if err != nil {
			return 0, nil, orNotFound(err, missing, r)
		}
		return http.StatusOK, show(p), nil
	}
}

// ServerInfo is the answer at the root.
type ServerInfo struct {
	Version        string `json:"version"`
	Commit         string `json:"commit"`
	KafkaClusterID string `json:"kafka_cluster_id"`
}

// Version starts with that of the API, by which consoles decide what to offer.
const Version = "4.1.1-nekton"

func (s *server) root(*http.Request) (int, any, error) {
	return http.StatusOK, ServerInfo{Version, s.version, s.KafkaClusterID()}, nil
}

type health struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

func (s *server) health(r *http.Request) (int, any, error) {
	if err := s.Ready(); err != nil {
		return http.StatusServiceUnavailable, health{"starting", "Worker is not ready: " + s.Loader.Redact(err.Error())}, nil
	}
	if err := s.CatchUp(r.Context()); err != nil {
		return http.StatusInternalServerError, health{"unhealthy", "Worker was unable to handle this request: " + s.Loader.Redact(err.Error())}, nil
	}
	return http.StatusOK, health{"healthy", "Worker has completed startup and is ready to handle requests."}, nil
}
