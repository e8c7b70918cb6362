package convert

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/configfile"
)

const workerOnly = "Connect reads it only from the worker's file"

var (
	// Connect reads the keys under these prefixes, so an unknown one may have had an
	// effect.
	connectFamily = regexp.MustCompile(`^(?:transforms|predicates|errors|consumer\.override|key\.converter|value\.converter)\.`)
	workerFamily  = regexp.MustCompile(`^(?:consumer|key\.converter|value\.converter)\.`)
	guarantee     = regexp.MustCompile(`(?i)encrypt|cipher|csfle|exactly.?once|transaction|guarantee`)

	dottedKey   = regexp.MustCompile(`^[A-Za-z][\w$-]{0,60}(?:\.[\w$ -]{0,60}){1,12}$`)
	identifier  = regexp.MustCompile(`^[\w-]+$`)
	variableKey = regexp.MustCompile(`^[A-Z]{0,20}(?:_[A-Z]{1,20}){1,8}$`)
	wordKey     = regexp.MustCompile(`^[A-Za-z][A-Za-z_-]{0,40}$`)
)

// printable names a key, unless it may be a piece of a secret whose line was
// not continued.
func printable(e configfile.Entry) string {
	if dottedKey.MatchString(e.Key) || variableKey.MatchString(e.Key) && e.Unknown || wordKey.MatchString(e.Key) && hasValue(e) {
		return e.Key
	}
	return fmt.Sprintf("line %d", e.Line)
}

// looksLikeSetting is laxer than printable, for keys such as _comment.
func looksLikeSetting(e configfile.Entry) bool {
	return identifier.MatchString(e.Key) && hasValue(e)
}

func hasValue(e configfile.Entry) bool { return !e.Unknown && strings.Trim(e.Value, "= \t") != "" }

// accountForKeys reports what became of every key. It must run last, since a key
// that nothing has read by then counts as unknown.
func (c *conversion) accountForKeys() {
	for _, key := range c.request.Config.Wrapper {
		c.report.noEffect = append(c.report.noEffect, finding{key, "not a setting, but the connector's state or how it is deployed"})
	}
	for _, file := range []*keyUsage{c.config, c.worker} {
		known := slices.Sorted(maps.Keys(file.known))
		for _, e := range file.entries {
			if !e.read {
				c.unknownKey(e, nearest(e.Key, known), file == c.worker)
			}
			if e.Unknown && e.noEffect == "" && !c.report.hasRefused(e.label) {
				c.report.refuse(e.label, "its value is not in the file, but comes from the shell that starts the container; write it in")
			}
			if e.noEffect == "" {
				c.report.translated = append(c.report.translated, e.label)
			} else {
				c.report.noEffect = append(c.report.noEffect, finding{e.label, e.noEffect})
			}
		}
	}
}

// unknownKey deals with a key that nothing has asked for.
func (c *conversion) unknownKey(e *entry, suggestion string, ofWorker bool) {
	refusal := "unknown key, which may change the data; remove it if it does not"
	if suggestion != "" {
		refusal = "unknown key; did you mean " + suggestion + "?"
	}
	switch {
	case ofWorker && !workerFamily.MatchString(e.Key):
		e.noEffect = "it concerns the worker itself"
	case ofWorker, connectFamily.MatchString(e.Key), suggestion == classKey:
		c.report.refuse(e.label, refusal)
	case suggestion == "" && matchesAny(e.Key, []string{"consumer.*", "producer.*", "admin.*"}):
		e.noEffect = workerOnly
	case c.request.TransformsOnly && suggestion != "":
		e.noEffect = "taken for a setting of the connector itself; did you mean " + suggestion + "?"
	case c.request.TransformsOnly:
		e.noEffect = "a setting of the connector itself, for you to carry over to an output"
	case suggestion != "":
		c.report.refuse(e.label, refusal)
	case guarantee.MatchString(e.Key) && !slices.Contains([]string{"", "false", "disabled", "none", "at_least_once"}, strings.ToLower(strings.TrimSpace(e.Value))):
		c.report.refuse(e.label, "nekton has no encryption of records and no exactly-once delivery")
	case matchesAny(e.Key, c.ownKeys):
		c.report.refuse(e.label, refusal)
	case e.label != e.Key && !c.request.Config.KafkaTransform && !looksLikeSetting(e.Entry):
		c.report.refuse(e.label, `this is not a key and a value; does the line above lack a "\" at its end?`)
	default:
		e.noEffect = "unknown, and not read by the original either"
	}
}

// nearest returns the known key that a key is most likely a misspelling of, or "".
func nearest(key string, known []string) (best string) {
	const longestKey = 200
	if len(key) > longestKey {
		return ""
	}
	fold := func(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", ".") }
	key = fold(key)
	limit := min(len(key)/4, 3)
	for _, candidate := range known {
		if max(len(key)-len(candidate), len(candidate)-len(key)) > limit {
			continue
		}
		if distance := editDistance(key, fold(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = 1 + min(previous[j], previous[j+1], row[j])
			if a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
