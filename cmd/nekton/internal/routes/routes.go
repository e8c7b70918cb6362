// Package routes changes what some of Benthos's HTTP routes answer.
package routes

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/pipeline/private"
)

// Wrapper returns the handler to serve in place of one that Benthos registers.
type Wrapper func(path, description string, handler http.HandlerFunc) http.HandlerFunc

// registrar is what Benthos registers its routes with.
type registrar interface {
	RegisterEndpoint(path, description string, handler http.HandlerFunc)
}

type wrappingRegistrar struct {
	registrar
	wrap Wrapper
}

func (w wrappingRegistrar) RegisterEndpoint(path, description string, handler http.HandlerFunc) {
	w.registrar.RegisterEndpoint(path, description, w.wrap(path, description, handler))
}

// Wrap passes every route that is registered from now on through the wrappers, the
// first innermost. The result runs inside Benthos's authentication. res must be that
// of the whole config.
func Wrap(res *service.Resources, wrappers ...Wrapper) {
	field := registrarOf(res)
	for _, wrap := range slices.Backward(wrappers) {
		field.Set(reflect.ValueOf(wrappingRegistrar{field.Interface().(registrar), wrap}))
	}
}

func registrarOf(res *service.Resources) reflect.Value { return private.Field(res, "mgr", "apiReg") }

// answerOf runs a handler and returns its answer, unsent.
func answerOf(handler http.HandlerFunc, request *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler(answer, request)
	return answer
}

// send sends an answer with another body.
func send(w http.ResponseWriter, answer *httptest.ResponseRecorder, body []byte) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(body) // the client has gone
}
