// Package standin is a stand-in for a schema registry, on loopback. It serves
// the part of Confluent's REST API that clients need to read and write records,
// and checks Avro schemas and their backward compatibility with another library
// than nekton's own.
package standin

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const contentType = "application/vnd.schemaregistry.v1+json"

// Options are all optional.
type Options struct {
	// Authorization is the header that every request must have.
	Authorization string
	TLS           *tls.Config
}

// Server is a running registry.
type Server struct {
	URL string

	options  Options
	http     *http.Server
	down     atomic.Bool
	requests atomic.Int64

	mu       sync.Mutex
	schemas  []Schema         // by id, from 1
	subjects map[string][]int // ids by version, from 1
}

// Start listens on a free port.
func Start(options Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), options: options, subjects: map[string][]int{}}
	if options.TLS != nil {
		s.URL, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, options.TLS)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /schemas/ids/{id}", endpoint(s, s.getByID))
	routes.Handle("GET /subjects/{subject}/versions/{version}", endpoint(s, s.getVersion))
	routes.Handle("POST /subjects/{subject}/versions", endpoint(s, s.post))
	routes.Handle("GET /schemas/types", endpoint(s, schemaTypes))
	routes.Handle("POST /subjects/{subject}", endpoint(s, s.lookUp))
	routes.Handle("POST /compatibility/subjects/{subject}/versions/latest", endpoint(s, s.compatibility))
	routes.Handle("/", endpoint(s, func(*http.Request) (entry, *refusal) { return entry{}, &refusal{404, "HTTP 404 Not Found"} }))
	s.http = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.http.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close stops the server.
func (s *Server) Close() { _ = s.http.Close() }

// SetDown makes the server drop every connection unanswered, or stop doing so.
func (s *Server) SetDown(down bool) { s.down.Store(down) }

// Requests returns how many requests have been answered.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// entry is the body of an answer.
type entry struct {
	Subject string `json:"subject,omitempty"`
	Version int    `json:"version,omitempty"`
	ID      int    `json:"id,omitempty"`
	Schema
}

// refusal is the body of an error. Its code starts with the HTTP status.
type refusal struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

func endpoint[Body any](s *Server, handle func(*http.Request) (Body, *refusal)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			panic(http.ErrAbortHandler)
		}
		s.requests.Add(1)
		var answer Body
		refused := &refusal{401, "Unauthorized"}
		if r.Header.Get("Authorization") == s.options.Authorization {
			s.mu.Lock()
			answer, refused = handle(r)
			s.mu.Unlock()
		}
		w.Header().Set("Content-Type", contentType)
		if refused == nil {
			_ = json.NewEncoder(w).Encode(answer) // the client may have left
			return
		}
		status := refused.Code
		if status > 999 {
			status /= 100
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(refused)
	}
}

func (s *Server) getByID(r *http.Request) (entry, *refusal) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 32)
	switch {
	case err != nil:
		return entry{}, &refusal{404, "HTTP 404 Not Found"}
	case id < 1 || int(id) > len(s.schemas):
		return entry{}, &refusal{40403, "Schema not found"}
	}
	return entry{Schema: s.schemas[id-1]}, nil
}

func (s *Server) getVersion(r *http.Request) (entry, *refusal) {
	subject, text := r.PathValue("subject"), r.PathValue("version")
	version, err := strconv.Atoi(text)
	if text == "latest" || version == -1 {
		version = len(s.subjects[subject])
	} else if err != nil || version < 1 {
		return entry{}, &refusal{42202, "Invalid version"}
	}
	return s.version(subject, version)
}

func (s *Server) post(r *http.Request) (entry, *refusal) {
	if sent := r.Header.Get("Content-Type"); !strings.HasPrefix(sent, contentType) && !strings.HasPrefix(sent, "application/json") {
		return entry{}, &refusal{415, "HTTP 415 Unsupported Media Type"}
	}
	var posted Schema
	if json.NewDecoder(r.Body).Decode(&posted) != nil {
		return entry{}, &refusal{400, "The body is not JSON"}
	}
	id, refused := s.register(r.PathValue("subject"), posted)
	return entry{ID: id}, refused
}
