package convert

import (
	"regexp"
	"slices"
	"strings"
)

// shaping is what happens to a record on its way to EMS.
type shaping struct{ lowercases, explodes, flattens, chunks bool }

// placement says at which step each obfuscation path finds its field. The
// connector saw fields flattened and not yet exploded, while its manual promises
// nested paths, so a path may be meant for any step. No field is masked at two.
type placement struct {
	record  []string // before exploding
	rows    []string // before flattening or chunking
	columns []string // after flattening
	chunks  []string // after chunking
	// merged are nested paths that are left to a column of the same name.
	merged []string
}

var (
	notInColumn = regexp.MustCompile(`[^A-Za-z0-9]`)
	chunkColumn = regexp.MustCompile(`^payload_chunk\d+$`)
	// A path through the list that explode opens, which is bare or has a wrapper.
	throughList = regexp.MustCompile(`^(?:([^.]+)\.)??value\.(.+)$`)
)

// connectorWrapper is the only wrapper that the connector opens.
const connectorWrapper = "messages"

func columnOf(path string) string { return notInColumn.ReplaceAllString(path, "_") }

func (s shaping) place(paths []string) (p placement) {
	var inRows, wrapped []string
	for _, path := range s.spellings(paths) {
		match := throughList.FindStringSubmatch(path)
		if s.explodes && match != nil {
			wrapped = append(wrapped, path)
		}
		// Under any other name it may as well be a list inside each row.
		if !s.explodes || match == nil || match[1] != connectorWrapper {
			inRows = append(inRows, path)
		}
	}
	for _, path := range wrapped {
		inRow := throughList.FindStringSubmatch(path)[2]
		if !slices.Contains(inRows, inRow) && (!s.flattens || !slices.Contains(inRows, columnOf(inRow))) {
			p.record = append(p.record, path)
		} else {
			addOnce(&inRows, inRow)
		}
	}
	s.placeInRows(&p, inRows)
	return p
}

func (s shaping) placeInRows(p *placement, paths []string) {
	// A path into an array has no column, so its namesake must be masked beside it.
	entersArray := func(path string) bool { return slices.Contains(strings.Split(path, ".")[1:], "value") }
	isColumn := func(name string) bool {
		return s.flattens && slices.Contains(paths, name) && name == columnOf(name) &&
			!slices.ContainsFunc(paths, func(path string) bool { return entersArray(path) && columnOf(path) == name })
	}
	for _, path := range paths {
		switch {
		case s.chunks && chunkColumn.MatchString(path):
			p.chunks = append(p.chunks, path)
		case isColumn(path):
			p.columns = append(p.columns, path)
		case isColumn(columnOf(path)):
			p.merged = append(p.merged, path)
		default:
			p.rows = append(p.rows, path)
		}
	}
}

// spellings returns each path once, as it reads after lower-casing.
func (s shaping) spellings(paths []string) (unique []string) {
	for _, path := range paths {
		if !s.lowercases {
			addOnce(&unique, path)
			continue
		}
		addOnce(&unique, strings.ToLower(path))
		// The keys of a map keep their case, and it may lie at any depth.
		for i, c := range path {
			if c == '.' {
				addOnce(&unique, strings.ToLower(path[:i])+path[i:])
			}
		}
	}
	return unique
}
