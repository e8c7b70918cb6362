package routes

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/gorilla/mux"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

const (
	streamRoute   = "/streams/{id}"
	streamsRoute  = "/streams"
	resourceRoute = "/resources/{type}/{id}"

	mostBodyBytes = 16 << 20
)

// API stands in front of Benthos's streams API. It checks what is posted, and hides
// the secrets in what is read.
type API struct {
	loader   *pipeline.Loader
	log      *service.Logger
	streams  *plugin.Streams
	watching bool                        // a stream's file may replace it unseen
	benthos  map[string]http.HandlerFunc // by route

	changing  sync.Mutex // held from a change's checks until Benthos has made it
	resources []*pipeline.File

	mu    sync.Mutex
	known map[string]stream // by id
}

type stream struct {
	file    *pipeline.File
	checked record.Checked
}

// NewAPI takes the files that declare resources.
func NewAPI(res *service.Resources, loader *pipeline.Loader, resources []*pipeline.File, watching bool) *API {
	return &API{
		loader: loader, log: res.Logger(), streams: plugin.StreamsOf(res), watching: watching, resources: resources,
		benthos: map[string]http.HandlerFunc{}, known: map[string]stream{},
	}
}

// Started records a stream's config, and tells its components how far it is checked.
func (a *API) Started(id string, file *pipeline.File, checked record.Checked) {
	if a.watching {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known[id] = stream{file, checked}
	a.streams.SetChecked(id, checked)
}

func (a *API) forget(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.known, id)
	a.streams.SetChecked(id, record.Checked{})
}

func (a *API) snapshot() map[string]stream {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.known)
}

// isAPIRoute looks at the description too, since a user's http_server may have such a path.
func isAPIRoute(path, description string) bool {
	return path == streamRoute && strings.HasPrefix(description, "Perform CRUD operations on streams") ||
		path == streamsRoute && strings.HasPrefix(description, "GET: List all streams") ||
		path == resourceRoute && strings.HasPrefix(description, "POST: Create or replace")
}

// Guard is a Wrapper.
func (a *API) Guard(path, description string, handler http.HandlerFunc) http.HandlerFunc {
	if !isAPIRoute(path, description) {
		return handler
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.benthos[path] = handler
	changes := map[string]func(*change) *httptest.ResponseRecorder{
		"POST " + streamRoute: a.putStream, "PUT " + streamRoute: a.putStream, "PATCH " + streamRoute: a.patchStream,
		"DELETE " + streamRoute: a.deleteStream, "POST " + streamsRoute: a.replaceStreams, "POST " + resourceRoute: a.putResource,
	}
	return func(w http.ResponseWriter, request *http.Request) {
		apply := changes[request.Method+" "+path]
		switch {
		case request.Method == http.MethodGet && path == streamRoute:
			a.showStream(w, request)
		case apply == nil:
			handler(w, request)
		default:
			body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, mostBodyBytes))
			if err != nil {
				http.Error(w, "Error: cannot read a config of up to 16 MiB: "+err.Error(), http.StatusBadRequest)
				return
			}
			a.changing.Lock()
			defer a.changing.Unlock()
			answer := apply(newChange(request, handler, string(body)))
			send(w, answer, answer.Body.Bytes())
		}
	}
}

// ask makes a GET request of Benthos.
func (a *API) ask(route, id string) *httptest.ResponseRecorder {
	a.mu.Lock()
	handler := a.benthos[route]
	a.mu.Unlock()
	if handler == nil { // Benthos is still registering its routes
		handler = http.NotFound
	}
	return answerOf(handler, mux.SetURLVars(httptest.NewRequest(http.MethodGet, "/", nil), map[string]string{"id": id}))
}

// streamInfo is Benthos's answer for one stream.
type streamInfo struct {
	Active     bool            `json:"active"`
	Uptime     float64         `json:"uptime"`
	UptimeText string          `json:"uptime_str"`
	Config     json.RawMessage `json:"config"`
}

// read returns a stream's config, or nil if there is no such stream. Benthos's copy is
// the second choice: it has lost its comments, and has turned a salt of 0123 into 83.
func (a *API) read(id string) (file *pipeline.File, info streamInfo, err error) {
	answer := a.ask(streamRoute, id)
	if answer.Code == http.StatusNotFound {
		return nil, info, nil
	}
	err = json.Unmarshal(answer.Body.Bytes(), &info)
	if known, ok := a.snapshot()[id]; ok || err != nil {
		return known.file, info, err
	}
	file, err = a.loader.Parse(pipeline.Source{Path: id, Text: string(info.Config), Role: pipeline.Stream, Literal: true})
	return file, info, err
}

// stored is read for a caller that can do without an unreadable config.
func (a *API) stored(id string) *pipeline.File {
	file, _, _ := a.read(id)
	return file
}

func (a *API) ids() []string {
	var all map[string]json.RawMessage
	_ = json.Unmarshal(a.ask(streamsRoute, "").Body.Bytes(), &all) // no streams, if the route is not there yet
	return slices.Sorted(maps.Keys(all))
}

func (a *API) showStream(w http.ResponseWriter, request *http.Request) {
	file, info, err := a.read(mux.Vars(request)["id"])
	if file == nil && err == nil {
		http.Error(w, "Stream not found", http.StatusNotFound)
		return
	}
	if err == nil {
		info.Config, err = asJSON(a.loader.Hidden(file))
	}
	if err != nil {
		cannotHide(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(info) // the client has gone
}

// check runs the pipeline checks, logs their warnings, and returns their refusals.
func (a *API) check(pipelines, resources []*pipeline.File) (report *checks.Report, refusals []string) {
	report = checks.Run(pipelines, resources, true)
	for _, finding := range report.Findings {
		if finding.Refusal {
			refusals = append(refusals, finding.String())
		} else {
			a.log.Warn(finding.String())
		}
	}
	return report, refusals
}
