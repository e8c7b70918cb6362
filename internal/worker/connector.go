package worker

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

const (
	mostKeys    = 10_000
	longestName = 1000
)

// Invalid is why a connector's config is refused, key by key.
type Invalid []convert.Finding

func (faults Invalid) Error() string {
	lines := make([]string, len(faults))
	for i, f := range faults {
		lines[i] = f.Subject + ": " + f.Text
	}
	return strings.Join(lines, "\n")
}

// Hide returns a config without the secrets that are written into it.
func Hide(config map[string]string) map[string]string {
	shown := maps.Clone(config)
	for key, value := range config {
		if convert.HoldsSecret(key, value) {
			shown[key] = convert.Hidden
		}
	}
	return shown
}

// unhide puts the stored secrets back into a config that came from Hide.
func unhide(config, stored map[string]string) (map[string]string, error) {
	var faults Invalid
	config = maps.Clone(config)
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if secret, isStored := stored[key]; config[key] == convert.Hidden && isStored {
			config[key] = secret
		} else if config[key] == convert.Hidden {
			faults = append(faults, convert.Finding{Subject: key, Text: "is " + convert.Hidden + ", and no value is stored for it to stand for; send the secret itself"})
		}
	}
	if faults != nil {
		return nil, faults
	}
	return config, nil
}

// resolution is settings with their references replaced.
type resolution struct {
	file    configfile.File
	secrets map[string][]string // what each key's references gave
	faults  Invalid
}

func (w *Worker) resolve(file configfile.File, suffix string, in inputs) resolution {
	r := resolution{file: configfile.File{Entries: slices.Clone(file.Entries)}, secrets: map[string][]string{}}
	for i, e := range file.Entries {
		value, secrets, err := w.providers.Resolve(e.Value, convert.IsSecretKey(e.Key) || strings.HasSuffix(e.Key, "jaas.config"), in.read)
		if err != nil {
			r.faults = append(r.faults, convert.Finding{Subject: e.Key + suffix, Text: err.Error()})
		} else {
			r.file.Entries[i].Value, r.secrets[e.Key+suffix] = value, secrets
		}
	}
	return r
}

// faultsIn leaves out the keys that have no effect, such as a licence's in a provider that nekton lacks.
func (r resolution) faultsIn(report *convert.Report) (faults Invalid) {
	for _, fault := range r.faults {
		if report.Uses(fault.Subject) || fault.Subject == "group.id"+convert.WorkerSuffix {
			faults = append(faults, fault)
		}
	}
	return faults
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// hideIn keeps a refusal from showing what a reference gave. It may quote only a part of that.
func (r resolution) hideIn(refusals []convert.Finding) {
	for i, refusal := range refusals {
		for _, secret := range r.secrets[refusal.Subject] {
			if refusals[i].Text = quoted.ReplaceAllLiteralString(refusals[i].Text, convert.Hidden); len(secret) > 3 {
				refusals[i].Text = strings.ReplaceAll(refusals[i].Text, secret, convert.Hidden)
			}
		}
	}
}

// convert makes a pipeline of a connector's config. Its error is always Invalid.
func (w *Worker) convert(config map[string]string, in inputs) (*supervisor.Definition, error) {
	definition, err := w.tryConvert(config, in)
	faults, byKey := errors.AsType[Invalid](err)
	if err == nil {
		return definition, nil
	} else if !byKey {
		faults = Invalid{{Subject: "connector.class", Text: err.Error()}}
	}
	for i := range faults {
		faults[i].Text = w.Loader.Redact(faults[i].Text)
	}
	return nil, faults
}

func (w *Worker) tryConvert(config map[string]string, in inputs) (_ *supervisor.Definition, err error) {
	defer fault.Recover(&err)
	if len(config) > mostKeys {
		return nil, fmt.Errorf("the config has more than the limit of %d keys", mostKeys)
	}
	own, worker := w.resolve(configfile.FromMap(config), "", in), w.resolve(w.Properties, convert.WorkerSuffix, in)
	if faults := slices.Concat(checkName(config["name"]), w.checkOverrides(config), own.faults); faults != nil {
		return nil, faults
	}
	text, report := convert.Convert(convert.Request{Config: own.file, Worker: worker.file, Resolved: true})
	if faults := worker.faultsIn(report); faults != nil {
		return nil, faults
	}
	if refusals := report.Refusals(); refusals != nil {
		own.hideIn(refusals)
		worker.hideIn(refusals)
		return nil, Invalid(refusals)
	}
	for _, secret := range w.Loader.SecretFiles(text) { // for what Java takes from outside its configs, such as a JAAS file
		_, _ = in.read(secret)
	}
	file, err := w.Loader.Parse(pipeline.Source{Path: "the converted pipeline", Text: text})
	if err != nil {
		return nil, err
	}
	for _, variable := range report.Variables() {
		if slices.Contains(file.Missing(), variable.Subject) {
			return nil, fmt.Errorf("the worker needs the variable %s: %s", variable.Subject, variable.Text)
		}
	}
	definition, err := supervisor.Define(&pipeline.Setup{Main: file})
	if err == nil {
		definition.Warnings = report.Cautions() // which has the components' own warnings, by their keys
	}
	return definition, err
}

func checkName(name string) Invalid {
	fault := ""
	switch {
	case strings.TrimSpace(name) == "":
		fault = "must not be empty"
	case strings.ContainsFunc(name, unicode.IsControl):
		fault = "must not have control characters"
	case name == "." || name == "..":
		fault = "cannot be a part of a URL"
	case len(name) > longestName:
		fault = fmt.Sprintf("is longer than the limit of %d bytes", longestName)
	default:
		return nil
	}
	return Invalid{{Subject: "name", Text: fault}}
}

const overridePolicyKey = "connector.client.config.override.policy"

var clientOverride = regexp.MustCompile(`^(?:consumer|producer|admin)\.override\.(.*)`)

// overridePolicy returns which of its client's keys a connector may set.
func overridePolicy(properties map[string]string) (allows func(key string) bool, err error) {
	name := strings.TrimSpace(properties[overridePolicyKey])
	switch strings.ToLower(strings.TrimSuffix(name[strings.LastIndexByte(name, '.')+1:], "ConnectorClientConfigOverridePolicy")) {
	case "", "all":
		return func(string) bool { return true }, nil
	case "none":
		return func(string) bool { return false }, nil
	case "principal":
		return func(key string) bool {
			return key == "security.protocol" || key == "sasl.mechanism" || key == "sasl.jaas.config"
		}, nil
	}
	return nil, fmt.Errorf("%s: nekton has All, Principal and None", overridePolicyKey)
}

func (w *Worker) checkOverrides(config map[string]string) (faults Invalid) {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if match := clientOverride.FindStringSubmatch(key); match != nil && !w.mayOverride(match[1]) {
			faults = append(faults, convert.Finding{Subject: key, Text: "the worker's " + overridePolicyKey + " does not allow it"})
		}
	}
	return faults
}

// Preview converts a config as "nekton convert" would, with variables for its secrets.
func (w *Worker) Preview(config map[string]string) (string, *convert.Report) {
	return convert.Convert(convert.Request{Config: configfile.FromMap(config), Worker: w.Properties})
}
