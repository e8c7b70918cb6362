package convert

import (
	"path"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/configfile"
)

// keyUsage records what became of each key of one file.
type keyUsage struct {
	entries []*entry
	byKey   map[string]*entry
	// known holds every key that was asked for, as candidates for a misspelt one.
	known  map[string]bool
	suffix string // tells the report's reader which file a key is in
}

type entry struct {
	configfile.Entry
	label    string
	read     bool
	noEffect string // why, if it is ignored
}

func newKeyUsage(file configfile.File, suffix string, findings *Report) *keyUsage {
	u := &keyUsage{byKey: map[string]*entry{}, known: map[string]bool{}, suffix: suffix}
	for _, given := range file.Entries {
		e := u.byKey[given.Key]
		if e == nil {
			e = &entry{label: printable(given) + suffix}
			u.entries, u.byKey[given.Key] = append(u.entries, e), e
		} else if e.Value != given.Value {
			findings.check("%s has two values, on lines %d and %d. The one on line %[3]d is used.", e.label, e.Line, given.Line)
		}
		e.Entry = given
	}
	return u
}

// scope is where to look for a key: a list of files, each with a prefix. The first that
// has the key wins.
type scope struct {
	c      *conversion
	layers []layer
}

type layer struct {
	*keyUsage
	prefix string
}

func (c *conversion) in(file *keyUsage, prefix string) scope {
	return scope{c, []layer{{file, prefix}}}
}

func (s scope) or(fallback scope) scope { return scope{s.c, slices.Concat(s.layers, fallback.layers)} }

func (s scope) under(prefix string) scope {
	s.layers = slices.Clone(s.layers)
	for i := range s.layers {
		s.layers[i].prefix += prefix
	}
	return s
}

// get reads a key, or else one of its other names.
func (s scope) get(names ...string) setting {
	first := s.layers[0]
	found := setting{c: s.c, key: first.prefix + names[0] + first.suffix}
	for _, l := range s.layers {
		for _, name := range names {
			l.known[l.prefix+name] = true
			switch e := l.byKey[l.prefix+name]; {
			case e == nil:
			case found.entry == nil:
				e.read, e.noEffect = true, ""
				found.entry, found.key, found.value = e, e.label, strings.TrimSpace(e.Value)
			case !e.read:
				e.read, e.noEffect = true, "overridden by "+found.key
			}
		}
	}
	return found
}

// unread returns the keys that match a pattern and that nothing has read, and
// counts them as read. In a pattern, * stands for any text.
func (s scope) unread(patterns ...string) (found []setting) {
	for _, l := range s.layers {
		for _, pattern := range patterns {
			if !strings.Contains(pattern, "*") {
				l.known[l.prefix+pattern] = true
			}
		}
		for _, e := range l.entries {
			if !e.read && l.matches(e, patterns) {
				e.read = true
				found = append(found, setting{c: s.c, entry: e, key: e.label, value: strings.TrimSpace(e.Value)})
			}
		}
	}
	return found
}

// has reports whether a key matches, without reading it.
func (s scope) has(patterns ...string) bool {
	return slices.ContainsFunc(s.layers, func(l layer) bool {
		return slices.ContainsFunc(l.entries, func(e *entry) bool { return l.matches(e, patterns) })
	})
}

func (l layer) matches(e *entry, patterns []string) bool {
	name, inside := strings.CutPrefix(e.Key, l.prefix)
	return inside && matchesAny(name, patterns)
}

func matchesAny(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ReplaceAll(name, "/", ".")) // the patterns are our own
		return matched
	})
}

// ignore reports the unread keys that match as having no effect.
func (s scope) ignore(reason string, patterns ...string) {
	for _, found := range s.unread(patterns...) {
		found.ignore(reason)
	}
}

// refuse refuses the unread keys that match, unless they are blank or false.
func (s scope) refuse(reason string, patterns ...string) {
	for _, found := range s.unread(patterns...) {
		if found.present() && !found.is("false") {
			found.refuse("%s", reason)
		} else {
			found.ignore("it is turned off")
		}
	}
}

// requireDefault refuses a key unless it has one of the given values, which change
// nothing. A class may be named with or without its package.
func (s scope) requireDefault(name, reason string, harmless ...string) {
	found := s.get(name)
	found.ignore("nekton works this way already")
	if found.present() && !found.is(harmless...) && !found.with(simpleName(found.value)).is(harmless...) {
		found.refuse("%s", reason)
	}
}

func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
