package playground

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/rules/lucene"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

var functions = template.FuncMap{"count": count, "clip": clip}

// room is how much more a report may show. It is drawn at each keystroke, and
// 500 rules on 50 documents would make a page that nobody could read or wait for.
type room struct{ clauses, outputBytes int }

var wholePage = room{clauses: 2000, outputBytes: 256 << 10}

const (
	// Of one document's rules, so many are listed that match, and so many that do not.
	mostListed = 25
	// mostShownBytes is of one message.
	mostShownBytes = 8 << 10
)

// A verdict is what one rule makes of one document.
type verdict struct {
	Rule *ruleset.Rule
	clause
	Output, Topic string
	Skipped       error
}

type clause struct {
	Occur          lucene.Occur
	Source, Reason string
	Matched        bool
	Clauses        []clause
	MoreClauses    int
}

func (t *trial) describe(d *document, explanations []lucene.Explanation, results []ruleset.Result) {
	listed := map[bool]int{}
	for i, e := range explanations {
		if listed[e.Matched]++; listed[e.Matched] > mostListed {
			d.MoreRules++
			continue
		}
		v := verdict{Rule: &t.set.Rules[i], clause: t.room.clause(e)}
		if n := slices.IndexFunc(results, func(r ruleset.Result) bool { return r.Rule == v.Rule }); n >= 0 {
			v.Output, v.Topic, v.Skipped = t.room.output(results[n].JSON), results[n].Topic, results[n].Skipped
		}
		d.Rules = append(d.Rules, v)
	}
}

func (r *room) clause(e lucene.Explanation) clause {
	c := clause{Occur: e.Occur, Source: e.Source, Reason: e.Reason, Matched: e.Matched}
	for _, inner := range e.Clauses {
		if r.clauses--; r.clauses < 0 {
			c.MoreClauses++
		} else {
			c.Clauses = append(c.Clauses, r.clause(inner))
		}
	}
	return c
}

// output indents a message that is too long for one line.
func (r *room) output(json jsontext.Value) string {
	const line = 72
	if line < len(json) && len(json) <= mostShownBytes && r.outputBytes > 0 {
		json = json.Clone()
		_ = json.Indent(jsontext.WithIndent("  ")) // it is valid
	}
	shown := clip(max(min(mostShownBytes, r.outputBytes), line), string(json))
	r.outputBytes -= len(shown)
	return shown
}

// Preview is the start of the document, by which to recognise it.
func (d *document) Preview() string {
	compact := d.json.Clone()
	_ = compact.Compact() // it is valid
	return clip(200, string(compact))
}

func clip(bytes int, text string) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
