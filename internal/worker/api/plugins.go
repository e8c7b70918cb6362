package api

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/worker"
)

const classKey = "connector.class"

type pluginInfo struct {
	Class   string `json:"class"`
	Type    string `json:"type"`
	Version string `json:"version"`
}

func (s *server) plugins(r *http.Request) (int, any, error) {
	var all []pluginInfo
	for _, p := range convert.Plugins() {
		if p.Type == sinkType || strings.EqualFold(r.URL.Query().Get("connectorsOnly"), "false") {
			all = append(all, pluginInfo{p.Class, p.Type, s.version})
		}
	}
	return http.StatusOK, all, nil
}

// keyInfo describes a key. nekton reads every value as text, and its manual has the meanings.
type keyInfo struct {
	Name          string   `json:"name"`
	Type          string   `json:"type"`
	Required      bool     `json:"required"`
	DefaultValue  *string  `json:"default_value"`
	Importance    string   `json:"importance"`
	Documentation string   `json:"documentation"`
	Group         string   `json:"group"`
	Width         string   `json:"width"`
	DisplayName   string   `json:"display_name"`
	Dependents    []string `json:"dependents"`
	Order         int      `json:"order"`
}

const keyGroup = "Common"

func describe(key convert.Key, order int) keyInfo {
	info := keyInfo{Name: key.Name, Type: "STRING", Required: key.Required, Importance: "LOW", Group: keyGroup, Width: "NONE", DisplayName: key.Name, Order: order}
	if key.Required {
		info.Importance = "HIGH"
	}
	if convert.IsSecretKey(key.Name) {
		info.Type = "PASSWORD"
	}
	return info
}

func (*server) pluginConfig(r *http.Request) (int, any, error) {
	p, found := convert.FindPlugin(r.PathValue("class"))
	if !found {
		return 0, nil, refuse(http.StatusNotFound, "Unknown plugin %s.", r.PathValue("class"))
	}
	var keys []keyInfo
	for i, key := range p.Keys() {
		keys = append(keys, describe(key, i+1))
	}
	return http.StatusOK, keys, nil
}

// Validation is the answer at /config/validate.
type Validation struct {
	Name       string         `json:"name"`
	ErrorCount int            `json:"error_count"`
	Groups     []string       `json:"groups"`
	Configs    []validatedKey `json:"configs"`
}

type validatedKey struct {
	Definition keyInfo `json:"definition"`
	Value      struct {
		Name              string   `json:"name"`
		Value             *string  `json:"value"`
		RecommendedValues []string `json:"recommended_values"`
		Errors            []string `json:"errors"`
		Visible           bool     `json:"visible"`
	} `json:"value"`
}

func (s *server) validate(r *http.Request) (int, any, error) {
	given, err := readBody[settings](r)
	if err != nil {
		return 0, nil, err
	}
	config, faults := given.split()
	class, hasClass := config[classKey]
	named, _ := convert.FindPlugin(r.PathValue("class"))
	p, _ := convert.FindPlugin(strings.TrimSpace(class))
	withoutSuffix := func(class string) string { return strings.TrimSuffix(strings.TrimSpace(class), "Connector") }
	switch {
	case !hasClass:
		return 0, nil, refuse(http.StatusBadRequest, "Connector config contains no connector type")
	case (p != named || p.Class == "") && !strings.HasSuffix(withoutSuffix(class), withoutSuffix(r.PathValue("class"))):
		return 0, nil, refuse(http.StatusBadRequest, "Included connector type %s does not match request type %s", class, r.PathValue("class"))
	}
	_ = s.CatchUp(r.Context()) // for the secrets that hidden values stand for
	err = s.Validate(config)
	refused, isInvalid := errors.AsType[worker.Invalid](err)
	if err != nil && !isInvalid {
		return 0, nil, err
	}
	var known []convert.Key
	if p.Type == sinkType {
		known = p.Keys()
	}
	return http.StatusOK, validation(class, known, worker.Hide(config), append(faults, refused...)), nil
}

// validation has the keys that the connector knows, then any other that is given or refused.
func validation(class string, known []convert.Key, config map[string]string, faults worker.Invalid) Validation {
	errorsOf, others := map[string][]string{}, maps.Clone(config)
	for _, f := range faults {
		errorsOf[f.Subject], others[f.Subject] = append(errorsOf[f.Subject], f.Text), ""
	}
	for _, key := range known {
		delete(others, key.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		known = append(known, convert.Key{Name: name})
	}
	v := Validation{Name: class, ErrorCount: len(faults), Groups: []string{keyGroup}}
	for i, key := range known {
		validated := validatedKey{Definition: describe(key, i+1)}
		validated.Value.Name, validated.Value.Errors, validated.Value.Visible = key.Name, errorsOf[key.Name], true
		if value, given := config[key.Name]; given {
			validated.Value.Value = &value
		}
		v.Configs = append(v.Configs, validated)
	}
	return v
}
