package convert

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Report is what the user is told beside the pipeline. It never holds a secret.
type Report struct {
	source     string
	translated []string // the keys
	refusals   []finding
	variables  []finding
	noEffect   []finding
	assumed    []string
	checks     []string
}

type finding struct{ subject, text string }

// Refused reports whether anything keeps the configuration from being converted.
func (r *Report) Refused() bool { return len(r.refusals) > 0 }

func (r *Report) hasRefused(key string) bool {
	return slices.ContainsFunc(r.refusals, func(f finding) bool { return f.subject == key })
}

// refuse records only a key's first fault, since later ones tend to follow from it.
func (r *Report) refuse(key, reason string) {
	if !r.hasRefused(key) {
		r.refusals = append(r.refusals, finding{key, reason})
	}
}

// assume reports a choice that was made because the files do not say.
func (r *Report) assume(format string, args ...any) {
	addOnce(&r.assumed, fmt.Sprintf(format, args...))
}

// check points out what will differ, or needs a look.
func (r *Report) check(format string, args ...any) { addOnce(&r.checks, fmt.Sprintf(format, args...)) }

func addOnce(lines *[]string, line string) {
	if !slices.Contains(*lines, line) {
		*lines = append(*lines, line)
	}
}

func (r *Report) String() string {
	if r.Refused() {
		return paragraph(fmt.Sprintf("Not converted. Refused (%d):", len(r.refusals)), lines(r.refusals))[1:]
	}
	return clean(fmt.Sprintf("Converted %s: %d keys translated, %d with no effect.", r.source, len(r.translated), len(r.noEffect))) + "\n" +
		paragraph("Set these environment variables:", lines(r.variables)) +
		paragraph("Assumed:", r.assumed) +
		paragraph("Check:", r.checks) +
		paragraph("No effect here:", lines(byReason(r.noEffect)))
}

// reminder repeats, for the pipeline's heading, what is needed to run it.
func (r *Report) reminder() (text string) {
	if len(r.variables) > 0 {
		text += "\n\nIt needs these environment variables:"
	}
	for _, variable := range r.variables {
		text += "\n- " + variable.subject
	}
	return text
}

// byReason joins the keys that share a reason.
func byReason(findings []finding) (joined []finding) {
	places := map[string]int{}
	var subjects [][]string
	for _, f := range findings {
		if _, seen := places[f.text]; !seen {
			places[f.text], joined, subjects = len(joined), append(joined, f), append(subjects, nil)
		}
		subjects[places[f.text]] = append(subjects[places[f.text]], f.subject)
	}
	for i := range joined {
		joined[i].subject = strings.Join(subjects[i], ", ")
	}
	return joined
}

func lines(findings []finding) (texts []string) {
	for _, f := range findings {
		texts = append(texts, f.subject+": "+f.text)
	}
	return texts
}

func paragraph(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n" + heading + "\n")
	for _, item := range items {
		text.WriteString("  " + clean(item) + "\n")
	}
	return text.String()
}

// clean removes control characters, so that a user's text cannot break a line or send
// escape codes to the terminal.
func clean(line string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, line)
}
