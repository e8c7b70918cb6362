// Package routes changes what some of Benthos's HTTP routes answer.
package routes

import (
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"

	"github.com/redpanda-data/benthos/v4/public/service"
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

// Wrap passes every route that is registered from now on through wrap. The result
// runs inside Benthos's authentication. res must be that of the whole config.
//
// Benthos has no call for this, so it replaces a private field.
func Wrap(res *service.Resources, wrap Wrapper) error {
	unwrap := reflect.ValueOf(res.XUnwrapper()).MethodByName("Unwrap")
	if field := unwrap.Call(nil)[0].Elem().Elem().FieldByName("apiReg"); field.IsValid() {
		field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
		if inner, ok := field.Interface().(registrar); ok {
			field.Set(reflect.ValueOf(wrappingRegistrar{inner, wrap}))
			return nil
		}
	}
	return errors.New("this version of Benthos does not let nekton serve its routes")
}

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
