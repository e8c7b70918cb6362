// Package standin is a strict stand-in for Celonis EMS's upload endpoint. It checks
// each request, reads its Parquet file, and keeps the resulting tables.
package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Path is where the stand-in's one data pool takes uploads.
const Path = "/continuous-batch-processing/api/v1/pool/items"

// Server is an http.Handler, safe for concurrent use.
type Server struct {
	authorization string

	mu      sync.Mutex
	uploads []Upload
	tables  map[string]*table
}

// New returns a stand-in that accepts this Authorization header.
func New(authorization string) *Server {
	return &Server{authorization: authorization, tables: map[string]*table{}}
}

// Listen serves plain HTTP on a free loopback port until stop is called.
func (s *Server) Listen() (endpoint string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it returns once stopped
	return "http://" + listener.Addr().String() + Path, func() { server.Close() }, nil
}

// Uploads returns the accepted uploads, in order of arrival.
func (s *Server) Uploads() []Upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.uploads)
}

// Tables returns the tables' names, in order.
func (s *Server) Tables() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.tables))
}

// Table returns a table as it now stands. Rows keep the place of their key's
// first arrival.
func (s *Server) Table(name string) ([]Column, []Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tables[name]
	if t == nil {
		return nil, nil
	}
	return slices.Clone(t.columns), slices.Clone(t.rows)
}

// ServeHTTP takes one upload. Where EMS would accept a file and later fail to
// load it, the stand-in refuses it at once.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path != Path:
		fail(w, http.StatusNotFound, "no such data pool")
	case r.Method != http.MethodPost:
		fail(w, http.StatusMethodNotAllowed, "uploads use POST")
	case r.Header.Get("Authorization") != s.authorization:
		fail(w, http.StatusUnauthorized, "the key is not valid")
	default:
		upload, err := readUpload(r)
		id := 0
		if err == nil {
			id, err = s.store(upload)
		}
		if err != nil {
			answer(w, http.StatusBadRequest, map[string][]map[string]string{"errors": {{"attribute": "file", "error": err.Error(), "errorCode": "INVALID"}}})
			return
		}
		answer(w, http.StatusCreated, map[string]string{
			"id": strconv.Itoa(id), "fileName": upload.FileName, "bucketId": "bucket", "flushStatus": "NEW", "clientId": upload.Query.Get("clientId"),
		})
	}
}

func (s *Server) store(upload Upload) (id int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, keys := upload.Query.Get("targetName"), upload.Query.Get("primaryKeys")
	t := s.tables[name]
	if t == nil {
		t = &table{keys: keys, places: map[string]int{}}
	}
	if t.keys != keys {
		return 0, errors.New("the table has other primary keys")
	}
	if err := t.load(upload); err != nil {
		return 0, fmt.Errorf("table %s: %w", name, err)
	}
	s.tables[name], s.uploads = t, append(s.uploads, upload)
	return len(s.uploads), nil
}

func fail(w http.ResponseWriter, status int, message string) {
	answer(w, status, map[string]string{"reference": "stand-in", "message": message})
}

func answer[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
