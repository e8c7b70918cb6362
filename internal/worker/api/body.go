package api

import (
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/textfile"
	"github.com/nekton/nekton/internal/worker"
)

// readBody quotes nothing of the body in its errors, since that holds secrets.
func readBody[Body any](r *http.Request) (body Body, err error) {
	if header := r.Header.Get("Content-Type"); header != "" {
		if kind, _, _ := mime.ParseMediaType(header); kind != "application/json" {
			return body, refuse(http.StatusUnsupportedMediaType, "HTTP 415 Unsupported Media Type")
		}
	}
	text, err := io.ReadAll(r.Body)
	if err != nil {
		return body, err
	}
	if text, err = textfile.Decode(text); err != nil {
		return body, refuse(http.StatusBadRequest, "The request's body is not UTF-8 text")
	}
	err = json.Unmarshal(text, &body, jsontext.AllowDuplicateNames(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return body, refuse(http.StatusBadRequest, "The request's body has the wrong kind of value at %.200q", string(wrong.JSONPointer))
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return body, refuse(http.StatusBadRequest, "The request's body is not JSON, at byte %d", broken.ByteOffset)
	}
	if err != nil {
		return body, refuse(http.StatusBadRequest, "The request's body is not JSON")
	}
	return body, nil
}

// scalar is a config's value. Connect takes a number or a boolean for its text.
type scalar string

var errNotScalar = errors.New("not a string, a number or a boolean")

func (s *scalar) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '{' || kind == '[' {
		return errors.Join(decoder.SkipValue(), errNotScalar)
	}
	token, err := decoder.ReadToken()
	*s = scalar(token.String())
	return err
}

type settings map[string]*scalar

// named returns the settings as a connector's config.
func (given settings) named(name string) (map[string]string, error) {
	config, faults := given.split()
	if own, has := config["name"]; has && own != name {
		return nil, refuse(http.StatusBadRequest, "Connector name configuration (%s) doesn't match connector name in the URL (%s)", own, name)
	}
	if config["name"] = name; faults != nil {
		return nil, faults
	}
	return config, nil
}

func (given settings) split() (config map[string]string, nulls worker.Invalid) {
	config = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] == nil {
			nulls = append(nulls, convert.Finding{Subject: key, Text: "Null value can not be supplied as the configuration value."})
		} else {
			config[key] = string(*given[key])
		}
	}
	return config, nulls
}
