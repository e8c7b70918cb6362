// Package standin is a stand-in for Ably's REST publish API, for tests and demos.
// It listens on loopback and enforces the documented limits, id rules and errors.
package standin

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Key is the one API key that the stand-in accepts.
const Key = "standin.key:local-only"

// Options describe the account and the network. The zero value has Ably's size
// limits, no rate limits and no delay.
type Options struct {
	MaxMessageBytes int // 64 KiB if zero
	Rates           Rates
	Latency         time.Duration
	Now             func() time.Time // time.Now if nil
}

// Faults make the stand-in misbehave. Its functions, any of which may be nil,
// are called one at a time.
type Faults struct {
	// Request returns an error code for the whole request, or 0.
	Request func(specs []Spec) int
	// Spec returns an error code for one channel's messages, or 0.
	Spec func(channel string, messages []Message) int
	// LoseAnswer is asked after a request has taken effect.
	LoseAnswer func() bool
}

// Stats counts what the stand-in has seen.
type Stats struct {
	Requests    int
	Duplicates  int         // specs dropped for their ids
	LostAnswers int         // by Faults.LoseAnswer
	Refusals    map[int]int // by error code
}

// Server is a running stand-in. It is also the handler, for use behind TLS.
type Server struct {
	http.ServeMux
	URL string

	options Options
	server  *http.Server

	mu sync.Mutex
	account
}

// Start listens on a free loopback port.
func Start(options Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Server{URL: "http://" + listener.Addr().String(), options: options, account: newAccount(options)}
	s.HandleFunc("POST /messages", s.handle(readBatch, writeBatch))
	s.HandleFunc("POST /channels/{channel}/messages", s.handle(readSingle, writeSingle))
	s.HandleFunc("GET /time", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode([]int64{s.options.Now().UnixMilli()}) // the client may have left
	})
	s.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { writeError(w, codeNotFound) })
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go s.server.Serve(listener) //nolint:errcheck // it ends with Close
	return s, nil
}

// Close stops the server at once.
func (s *Server) Close() { _ = s.server.Close() }

// SetFaults replaces the faults.
func (s *Server) SetFaults(faults Faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Messages returns what subscribers would have got, in order of arrival.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.delivered)
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot()
}

type (
	reader func(r *http.Request, body []byte) ([]Spec, error)
	writer func(w http.ResponseWriter, r *http.Request, results [][]result)
)

func (s *Server) handle(read reader, write writer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		specs, clientID, code := admit(r, read)
		time.Sleep(s.options.Latency)

		s.mu.Lock()
		results, code := s.publish(specs, clientID, code, s.options.Now())
		lost := code == 0 && s.faults.LoseAnswer != nil && s.faults.LoseAnswer()
		if lost {
			s.stats.LostAnswers++
		}
		s.mu.Unlock()

		switch {
		case lost:
			panic(http.ErrAbortHandler) // how a handler drops its connection
		case code != 0:
			writeError(w, code)
		default:
			write(w, r, results)
		}
	}
}

// admit reads a request, or returns the code that refuses it.
func admit(r *http.Request, read reader) (specs []Spec, clientID string, code int) {
	body, readErr := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes))
	name, secret, _ := r.BasicAuth()
	id, idErr := base64.StdEncoding.DecodeString(r.Header.Get("X-Ably-ClientId"))
	switch {
	case name+":"+secret != Key:
		return nil, "", codeCredentials
	case idErr != nil, string(id) == "*":
		return nil, "", codeClientID
	case len(body) == maxBodyBytes:
		return nil, "", codeBodyTooLarge
	case readErr != nil, r.Header.Get("Content-Type") != "application/json":
		return nil, "", codeBadRequest
	}
	specs, err := read(r, body)
	if err != nil {
		return nil, "", codeBadRequest
	}
	return specs, string(id), checkShape(specs)
}

func readBatch(_ *http.Request, body []byte) ([]Spec, error) {
	var specs oneOrMany[Spec]
	err := specs.UnmarshalJSON(body)
	return specs, err
}

func readSingle(r *http.Request, body []byte) ([]Spec, error) {
	spec := Spec{Channels: []string{r.PathValue("channel")}}
	err := spec.Messages.UnmarshalJSON(body)
	return []Spec{spec}, err
}

type errorInfo struct {
	Code    int    `json:"code"`
	Status  int    `json:"statusCode"`
	Message string `json:"message"`
}

func newErrorInfo(code int, about string) *errorInfo {
	return &errorInfo{code, code / 100, http.StatusText(code/100) + ": " + about}
}

// result is the outcome for one channel of one spec.
type result struct {
	Channel   string     `json:"channel"`
	MessageID string     `json:"messageId,omitempty"`
	Error     *errorInfo `json:"error,omitempty"`
}

func failures(results []result) (n int) {
	for _, r := range results {
		if r.Error != nil {
			n++
		}
	}
	return n
}

func writeBatch(w http.ResponseWriter, r *http.Request, results [][]result) {
	version, _ := strconv.Atoi(r.Header.Get("X-Ably-Version"))
	if version < 3 && r.URL.Query().Get("newBatchResponse") != "true" {
		if flat := slices.Concat(results...); failures(flat) > 0 {
			writeError(w, codePartialFailure, flat...)
		} else {
			writeJSON(w, http.StatusCreated, flat)
		}
		return
	}
	type specResult struct {
		SuccessCount int      `json:"successCount"`
		FailureCount int      `json:"failureCount"`
		Results      []result `json:"results"`
	}
	var answer []specResult
	for _, channels := range results {
		failed := failures(channels)
		answer = append(answer, specResult{len(channels) - failed, failed, channels})
	}
	writeJSON(w, http.StatusCreated, answer)
}

func writeSingle(w http.ResponseWriter, _ *http.Request, results [][]result) {
	if only := results[0][0]; only.Error != nil {
		writeError(w, only.Error.Code)
	} else {
		writeJSON(w, http.StatusCreated, only)
	}
}

func writeError(w http.ResponseWriter, code int, batchResponse ...result) {
	info := newErrorInfo(code, "the request")
	w.Header().Set("X-Ably-ErrorCode", strconv.Itoa(code))
	w.Header().Set("X-Ably-ErrorMessage", info.Message)
	writeJSON(w, info.Status, struct {
		Error         *errorInfo `json:"error"`
		BatchResponse []result   `json:"batchResponse,omitempty"`
	}{info, batchResponse})
}

func writeJSON[T any](w http.ResponseWriter, status int, answer T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}
