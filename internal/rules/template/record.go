package template

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
)

// A recordPart is what a path reads of the record around the document.
type recordPart uint8

const (
	noPart recordPart = iota
	keyPart
	topicPart
	headersPart
)

var recordParts = map[string]recordPart{"key": keyPart, "topic": topicPart, "headers": headersPart}

// notText is refused, since JSON could hold it only with its bytes replaced.
const notText = "is not UTF-8 text"

func (c *compilation) readRecord(p *path, part recordPart) {
	const maxWarnings = 10
	switch {
	case c.options.ReadsRecord:
		p.reads, p.header = part, strings.Join(p.steps[1:], c.syntax.FieldSeparator)
	case c.syntax.MetaPrefix != "" && len(c.warnings) < maxWarnings:
		c.warnings = append(c.warnings, errorAt(p.written, "%s reads the document's field %q; set extended_rules to read the record", p.written, p.steps[0]))
	}
}

// fromRecord returns the value at which a path starts, and the steps to take from there.
// Without a value, it says why.
func fromRecord(p *path, rec *record.Record) (v *Document, steps []string, lack string) {
	steps = p.steps[1:]
	switch {
	case p.reads == topicPart && rec.Topic == "":
		return nil, nil, "is missing; the record has no topic"
	case p.reads == topicPart:
		return textValue([]byte(rec.Topic)), steps, notText
	case p.reads == keyPart && isJSONKey(rec):
		return NewDocument(record.Key.JSON(rec)), steps, ""
	case p.reads == keyPart:
		return textValue(rec.Key), steps, notText
	case len(steps) == 0:
		return headersValue(rec.Headers), nil, "has a header that " + notText
	}
	for _, h := range slices.Backward(rec.Headers) {
		if h.Key == p.header {
			return textValue(h.Value), nil, notText
		}
	}
	return nil, nil, "is missing"
}

// isJSONKey keeps a key such as 1001 text unless it was decoded, so that its type does not
// depend on what it happens to spell.
func isJSONKey(rec *record.Record) bool {
	key := NewDocument(record.Key.JSON(rec))
	defer key.Release()
	switch {
	case jsondoc.Validate(key.raw) != nil:
		return false
	case rec.KeySchema.Is(schema.String):
		return key.kind() == '"'
	}
	return rec.KeySchema != nil || key.isContainer()
}

func textValue(data []byte) *Document {
	if !utf8.Valid(data) {
		return nil
	}
	return NewDocument(appendTextOrNull(nil, data))
}

func appendTextOrNull(dst, data []byte) []byte {
	if data == nil {
		return append(dst, "null"...)
	}
	return jsondoc.AppendString(dst, data)
}

// headersValue gives a repeated header its last value, in its first place.
func headersValue(headers []record.Header) *Document {
	var members []jsondoc.Member
	places := map[string]int{}
	for _, h := range headers {
		if !utf8.ValidString(h.Key) || !utf8.Valid(h.Value) {
			return nil
		}
		if _, seen := places[h.Key]; !seen {
			places[h.Key] = len(members)
			members = append(members, jsondoc.Member{Name: jsondoc.AppendString(nil, h.Key)})
		}
		members[places[h.Key]].Value = appendTextOrNull(nil, h.Value)
	}
	return NewDocument(jsondoc.AppendObject(nil, members))
}
