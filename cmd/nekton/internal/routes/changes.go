package routes

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/record"
)

// change is a request to change streams or resources, on its way to Benthos.
type change struct {
	request *http.Request
	handler http.HandlerFunc
	id      string
	source  pipeline.Source
}

func newChange(request *http.Request, handler http.HandlerFunc, body string) *change {
	id := mux.Vars(request)["id"]
	source := pipeline.Source{Path: id, Text: body, Role: pipeline.Stream, UnsetIsEmpty: request.URL.Query().Get("chilled") == "true"}
	return &change{request: request.Clone(request.Context()), handler: handler, id: id, source: source}
}

func (c *change) forward(body string) *httptest.ResponseRecorder {
	c.request.Body = io.NopCloser(strings.NewReader(body))
	return answerOf(c.handler, c.request)
}

// bodyFor is the request's own text where that will do, so that Benthos's line numbers are right.
func (c *change) bodyFor(file *pipeline.File, render func() (string, error)) (string, error) {
	if missing := file.Missing(); missing != nil && !c.source.UnsetIsEmpty {
		return "", fmt.Errorf("required environment variables were not set: %v", missing)
	}
	if file.Rewritten {
		return render()
	}
	return c.source.Text, nil
}

// refuse answers as Benthos does when its linter finds something.
func refuse(findings ...string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	answer.WriteHeader(http.StatusBadRequest)
	encoder := json.NewEncoder(answer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string][]string{"lint_errors": findings}) // text, into memory
	return answer
}

func (a *API) putStream(c *change) *httptest.ResponseRecorder {
	stored := a.stored(c.id)
	if stored != nil && c.request.Method == http.MethodPost {
		answer := httptest.NewRecorder()
		http.Error(answer, "Stream already exists", http.StatusBadRequest)
		return answer
	}
	file, err := a.loader.ParseStream(c.source, stored)
	return a.startOne(c, file, err)
}

// patchStream sends the patched stream as a PUT, so that what runs is what was checked.
func (a *API) patchStream(c *change) *httptest.ResponseRecorder {
	stored, _, err := a.read(c.id)
	if err != nil {
		return refuse(err.Error())
	}
	if stored == nil {
		return a.ask(streamRoute, c.id)
	}
	query := c.request.URL.Query()
	query.Set("chilled", "true") // Benthos neither lints a patch nor substitutes variables in it
	c.request.Method, c.request.URL.RawQuery, c.source.Literal = http.MethodPut, query.Encode(), true
	file, err := a.loader.ParsePatch(c.source, stored)
	return a.startOne(c, file, err)
}

func (a *API) startOne(c *change, file *pipeline.File, err error) *httptest.ResponseRecorder {
	var body string
	if err == nil {
		body, err = c.bodyFor(file, file.Render)
	}
	if err != nil {
		return refuse(err.Error())
	}
	return a.start(c, map[string]*pipeline.File{c.id: file}, body)
}

func (a *API) replaceStreams(c *change) *httptest.ResponseRecorder {
	c.source.Path, c.source.Literal = "streams", true // Benthos substitutes no variables here
	files, body, err := a.loader.ParseStreams(c.source, a.stored)
	if err != nil {
		return refuse(err.Error())
	}
	answer := a.start(c, files, body)
	left := a.ids()
	for id := range a.snapshot() {
		if !slices.Contains(left, id) {
			a.forget(id)
		}
	}
	return answer
}

// start checks streams, and has Benthos create or replace them.
func (a *API) start(c *change, files map[string]*pipeline.File, body string) *httptest.ResponseRecorder {
	report, refusals := a.check(slices.Collect(maps.Values(files)), a.resources)
	if refusals != nil {
		return refuse(refusals...)
	}
	before, running := a.snapshot(), a.ids()
	for id, file := range files {
		// The stream that is replaced drains under the same id, so this must hold for both.
		holdsForOld := !slices.Contains(running, id) || before[id].checked.PartialAnswers
		a.streams.SetChecked(id, record.Checked{PartialAnswers: report.Checked[file].PartialAnswers && holdsForOld && !a.watching})
	}
	answer := c.forward(body)
	// A bulk request that passes the linter can fail half-way, also with a 400.
	unchanged := answer.Code == http.StatusBadRequest && (c.id != "" || answer.Header().Get("Content-Type") == "application/json")
	for id, file := range files {
		switch old, existed := before[id]; {
		case answer.Code == http.StatusOK:
			a.Started(id, file, record.Checked{PartialAnswers: report.Checked[file].PartialAnswers})
		case unchanged && existed:
			a.Started(id, old.file, old.checked)
		default:
			a.forget(id)
		}
	}
	return answer
}

func (a *API) deleteStream(c *change) *httptest.ResponseRecorder {
	answer := c.forward("")
	if answer.Code == http.StatusOK {
		a.forget(c.id)
	}
	return answer
}

// putResource checks a resource together with every stream that may use it.
func (a *API) putResource(c *change) *httptest.ResponseRecorder {
	componentType := mux.Vars(c.request)["type"]
	if !slices.Contains([]string{"cache", "input", "output", "processor", "rate_limit"}, componentType) {
		return c.forward("") // Benthos lists the types
	}
	file, err := a.loader.ParseResource(c.source, componentType, c.id)
	var body string
	if err == nil {
		body, err = c.bodyFor(file, file.RenderResource)
	}
	if err != nil {
		return refuse(err.Error())
	}
	var pipelines []*pipeline.File
	for _, id := range a.ids() {
		if stored := a.stored(id); stored != nil {
			pipelines = append(pipelines, stored)
		}
	}
	// The checks take the first resource that has a label.
	resources := append([]*pipeline.File{file}, slices.DeleteFunc(slices.Clone(a.resources), func(old *pipeline.File) bool {
		return old.Role == pipeline.PostedResource && old.Path == file.Path && old.Components[0].Type == componentType
	})...)
	if _, refusals := a.check(pipelines, resources); refusals != nil {
		return refuse(refusals...)
	}

	before := a.snapshot()
	for id, old := range before {
		a.Started(id, old.file, record.Checked{})
	}
	a.streams.ForgetChecks()
	answer := c.forward(body)
	switch answer.Code {
	case http.StatusOK:
		a.resources = resources
	case http.StatusBadRequest: // nothing was replaced
		for id, old := range before {
			a.Started(id, old.file, old.checked)
		}
	}
	return answer
}
