package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Note is something in a file that will not be read as its author is likely to mean it.
type Note struct {
	Line       int
	Refusal    bool
	Rule, Text string
}

func (f *File) note(line int, refusal bool, rule, text string) {
	f.Notes = append(f.Notes, Note{max(line, 1), refusal, rule, text})
}

var (
	shellOperator  = regexp.MustCompile(`^(?:[-+](?:$|\D)|[=?])`) // ${N:-1} may mean minus one
	configProvider = regexp.MustCompile(`(?i)^(?:env|file|dir|directory|secrets?|configmaps?|securepass|vault|aws|azure|gcp|ssm|keyvault|secrets_?manager)$`)
	// A provider can have any name, as in ${myFiles:/path:key}.
	pathAndKey   = regexp.MustCompile(`^[\w.-]*/[\w./-]+:[A-Za-z_][\w.-]*$`)
	bareVariable = regexp.MustCompile(`^\$[A-Z_][A-Z0-9_]*$`)
	// What the pattern for variables leaves alone: ${NAME-default} or ${my-provider:path:key}.
	notAVariable = regexp.MustCompile(`\$\{\w+-[^}]*\}`)
)

// findLeftovers notes other tools' placeholders, which Benthos turns into plain text.
// Where that would make a mask miss, it is a refusal.
func (f *File) findLeftovers() {
	for _, r := range f.references {
		isShell, isKnown := shellOperator.MatchString(r.fallback), configProvider.MatchString(r.name)
		isProvider := r.fellBack && (isKnown && r.name != strings.ToUpper(r.name) || pathAndKey.MatchString(r.fallback))
		if !isShell && !isProvider {
			continue
		}
		used, inMask := !r.fellBack, false // one in a comment reaches no value
		for _, v := range f.values {
			if v.node.Line <= r.line && r.line <= v.node.Line+1+strings.Count(v.node.Value, "\n") && strings.Contains(v.node.Value, r.fallback) {
				used, inMask = true, inMask || r.fellBack && v.inMask()
			}
		}
		switch {
		case !used:
		case isShell:
			f.note(r.line, inMask, "shell-default", fmt.Sprintf("in ${%s:%c…} the %[2]q is the first character of the default, unlike in a shell; write ${%[1]s:default}", r.name, r.fallback[0]))
		default:
			f.note(r.line, inMask || isKnown && strings.Contains(r.fallback, ":"), "config-provider",
				fmt.Sprintf("${%s:…} is not looked up as in Kafka Connect, and what follows the colon becomes the value; write ${NAME}, and set that variable or use --secrets-dir", r.name))
		}
	}
	for _, v := range f.values {
		switch text := v.node.Value; {
		case strings.Contains(text, scrubbed):
			f.note(v.node.Line, true, "", v.path+" holds a hidden value that stands for no stored secret; put the secret in its place")
		case v.Type != "string", v.Interpolated, v.Bloblang, v.inTemplateFields(), slices.ContainsFunc(f.references, v.holdsSecretOf):
		case strings.Contains(text, "${!"):
			f.note(v.node.Line, v.inMask(), "not-interpolated", v.path+" is not interpolated, so ${! … } stays as it is written")
		case v.inMask() && bareVariable.MatchString(text) && !v.Secret:
			f.note(v.node.Line, false, "shell-default", v.path+" starts with $ and stays as it is written; a variable is ${NAME}")
		case notAVariable.MatchString(text):
			f.note(v.node.Line, v.inMask(), "shell-default", v.path+" has a ${…} that is not a variable, and stays as it is written; write ${NAME} or ${NAME:default}")
		}
	}
}

func (v value) inMask() bool { return v.owner != nil && v.owner.Name == "obfuscate" }

func (v value) inTemplateFields() bool { return v.owner != nil && v.owner.IsTemplate() }

func (v value) holdsSecretOf(r reference) bool {
	return r.secret != "" && strings.Contains(v.node.Value, r.secret)
}

const unquotedSecret = "unquoted-secret"

// noteUnquotedSecret forestalls an error of Benthos's, which would quote the secret.
// One from the secrets folder gets its quotes from Spell.
func (f *File) noteUnquotedSecret(v value) {
	if (f.Role == Config || f.Role == Undecided) && !slices.ContainsFunc(f.references, v.holdsSecretOf) {
		f.note(v.node.Line, f.Role == Config, unquotedSecret, "run stops at a secret that reads as a number, true or false; put quotes around the value of "+v.path)
	}
}
