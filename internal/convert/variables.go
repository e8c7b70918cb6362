package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

var (
	// A config provider's ${provider:key} or ${provider:path:key}.
	reference    = regexp.MustCompile(`\$\{([\w.-]+):([^}]*)\}`)
	envReference = regexp.MustCompile(`\$\{env:([A-Za-z_]\w*)\}`)
	// A reference to one of these providers only says where a secret is. With another
	// provider it may hold the encoded secret, and must not be printed.
	pointingProvider = regexp.MustCompile(`(?i)env|file|dir|secret|configmap|vault|aws|azure|gcp|ssm|securepass`)
	notInName        = regexp.MustCompile(`[^A-Z0-9]+`)
)

// variables names the environment variables that a pipeline needs.
type variables struct {
	*Fleet
	report    *Report
	connector string
}

func newVariables(findings *Report, req Request) *variables {
	v := &variables{Fleet: req.Fleet, report: findings, connector: req.Label}
	if v.Fleet == nil {
		v.Fleet = NewFleet(req)
		v.shared = false
	}
	return v
}

// holding returns the variable for some content, named after hint if it is new.
func (v *variables) holding(content, hint, meaning string) yamlout.Part {
	content, hint = v.qualify(v.connector, content, hint)
	if v.names[content] == "" {
		base := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(hint), "_"), "_")
		name := base
		for i := 2; v.taken[name]; i++ {
			name = base + "_" + strconv.Itoa(i)
		}
		if match := envReference.FindStringSubmatch(content); match != nil && match[0] == content {
			name = match[1]
		}
		v.names[content], v.taken[name] = name, true
	}
	name := v.names[content]
	if !slices.ContainsFunc(v.report.variables, func(f finding) bool { return f.subject == name }) {
		v.report.variables = append(v.report.variables, finding{name, meaning})
	}
	return yamlout.Part{Variable: name}
}

// onlyPoints reports whether a reference says where a secret is, and cannot hold one.
func onlyPoints(provider, whole string) bool {
	hasDefault := strings.Contains(whole, ":-") || provider == strings.ToUpper(provider) // as in a shell, or ${NAME:default}
	return pointingProvider.MatchString(provider) && !hasDefault
}

func (s setting) hasReference() bool { return reference.MatchString(s.value) && !s.c.request.Resolved }

func (s setting) isReference() bool {
	return s.hasReference() && reference.FindString(s.value) == s.value
}

// parts splits the value into literal text and a variable for each reference.
func (s setting) parts() []yamlout.Part { return s.partsNamed(s.variableHint()) }

func (s setting) variableHint() string {
	key, _, _ := strings.Cut(s.key, " ")
	if !strings.Contains(key, ".") {
		return "connector." + key // not NAME, which the system may have set
	}
	return strings.NewReplacer("connect.ems.", "ems.", "consumer.override.", "kafka.").Replace(key)
}

func (s setting) partsNamed(hint string) (parts []yamlout.Part) {
	if s.present() && !s.hasReference() {
		return []yamlout.Part{{Literal: s.value}}
	}
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(s.value, -1) {
		whole, provider := s.value[at[0]:at[1]], s.value[at[2]:at[3]]
		shown := whole
		if !onlyPoints(provider, whole) {
			shown = "${" + provider + ":…}"
		}
		meaning := fmt.Sprintf("what %s gives, in %s", shown, s.key)
		if provider == hiddenProvider {
			meaning = "the whole value of " + s.key + ", which the worker hides"
		}
		variable := s.c.variables.holding(whole, hint, meaning)
		variable.Literal, end = s.value[end:at[0]], at[1]
		parts = append(parts, variable)
	}
	if end < len(s.value) {
		parts = append(parts, yamlout.Part{Literal: s.value[end:]})
	}
	return parts
}

// wholeVariable stands for all of the value.
func (s setting) wholeVariable() yamlout.Part {
	if s.isReference() {
		return s.parts()[0]
	}
	return s.c.variables.holding(s.key, s.variableHint(), s.meaning("the value of"))
}

func (s setting) meaning(what string) string {
	if s.hasReference() {
		return what + " " + s.key + ", with its references filled in"
	}
	return what + " " + s.key
}

// secret replaces a value with variables, so that none of it is written into the
// pipeline. The report describes it with what, as in "the password in".
func (s setting) secret(name, what string) node {
	switch {
	case !s.present():
		return s.own(node{})
	case s.c.request.Resolved:
		return s.text()
	case s.isReference():
		return s.own(yamlout.Secret(s.partsNamed(name)...))
	case strings.ContainsAny(s.value, "\r\n\u0085\u2028\u2029") || strings.Contains(s.value, "${{"):
		// In a block scalar, Benthos would change these.
		const advice = `, with \ written as \\, " as \", $ as \x24 and a carriage return as \r`
		return s.own(yamlout.Escaped(s.c.variables.holding(what+s.key, name, s.meaning(what)+advice)))
	}
	return s.own(yamlout.Secret(s.c.variables.holding(what+s.key, name, s.meaning(what))))
}

const wholeValue = "the whole value of"

var credentialsInURL = regexp.MustCompile(`(?i)//[^?#]*@|[?&][^=&]*(?:token|key|secret|pass|pwd|sig|auth|cred|code)[^=&]*=`)

// address is a URL, which is a secret if it holds credentials.
func (s setting) address(name string) node {
	if credentialsInURL.MatchString(s.value) {
		return s.secret(name, wholeValue)
	}
	return s.own(onlyIf(s.present(), yamlout.Text(s.partsNamed(name)...)))
}

// cutOutsideReferences is strings.Cut for a separator that a reference may hold too.
func cutOutsideReferences(text string, separator byte) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == separator {
			return text[:i], text[i+1:], true
		}
		if strings.HasPrefix(text[i:], "${") {
			i += max(strings.IndexByte(text[i:], '}'), 0)
		}
	}
	return text, "", false
}
