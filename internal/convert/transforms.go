package convert

import (
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
	"github.com/nekton/nekton/internal/java/regex"
)

// transform is one step of the connector's chain.
type transform struct {
	transformClass
	alias, part string
	config      scope
	// condition holds the fields predicate and negate.
	condition []node
}

func (t transform) readsKey() bool {
	return t.part == "key" || t.processor == "connect_logical_table_router" || t.processor == "connect_extract_new_record_state" && !t.config.get("drop.fields.from.key").is("", "false")
}

func (c *conversion) readTransforms() (chain []transform) {
	config := c.in(c.config, "")
	aliases, predicates := config.get("transforms").literal().names(), config.get("predicates").literal().names()
	for i, alias := range aliases {
		if slices.Index(aliases, alias) < i {
			config.get("transforms").refuse("lists %.100q twice", alias)
		}
		t := transform{alias: alias, config: config.under("transforms." + alias + ".")}
		class := t.config.get("type").required().literal()
		t.config.ignore("nekton loads no plugins", "plugin.version")
		t.condition = c.condition(t.config, predicates)
		var found bool
		if t.transformClass, t.part, found = findTransform(class.value); found {
			chain = append(chain, t)
			continue
		}
		refuseTransform(class, t.transformClass)
		if class.present() { // else its type may be among them, misspelt
			t.config.ignore("the transform is refused", "*")
		}
	}
	c.ignoreUnlisted("transforms", aliases, "the transform is not listed in transforms")
	c.ignoreUnlisted("predicates", slices.DeleteFunc(predicates, func(alias string) bool {
		return !c.config.known["predicates."+alias+".type"]
	}), "no transform uses the predicate")
	return chain
}

func refuseTransform(class setting, near transformClass) {
	var known []string
	for _, candidate := range transformClasses {
		if candidate.parted {
			known = append(known, candidate.class+"$Value", candidate.class+"$Key")
		} else {
			known = append(known, candidate.class)
		}
	}
	switch suggestion := nearest(class.value, known); {
	case near.parted:
		class.refuse("%.150s must end in $Key or $Value", class.value)
	case suggestion != "":
		class.refuse("unknown transform %.150s; did you mean %s?", class.value, suggestion)
	default:
		class.refuse("unknown transform %.150s; take it out of transforms, and put a processor in its place", class.value)
	}
}

// ignoreUnlisted reports as ignored the keys of transforms and predicates that are
// configured but not listed, which Connect never reads.
func (c *conversion) ignoreUnlisted(family string, listed []string, reason string) {
	for _, e := range c.config.entries {
		rest, inFamily := strings.CutPrefix(e.Key, family+".")
		if inFamily && !e.read && !slices.ContainsFunc(listed, func(alias string) bool { return strings.HasPrefix(rest, alias+".") }) {
			e.read, e.noEffect = true, reason
		}
	}
}

func (c *conversion) condition(transform scope, declared []string) []node {
	alias, negate := transform.get("predicate").literal(), transform.get("negate")
	if !alias.present() {
		negate.ignore("the transform has no predicate")
		return nil
	}
	if !slices.Contains(declared, alias.value) {
		alias.refuse("%.100q is not listed in predicates", alias.value)
	}
	config := c.in(c.config, "predicates."+alias.value+".")
	config.ignore("nekton loads no plugins", "plugin.version")
	class := config.get("type").required().literal()
	is := func(name string) bool { return namesClass(class.value, stock+"predicates."+name, "") }
	var kind string
	var option node
	switch {
	case is("RecordIsTombstone"):
		kind = "record_is_tombstone"
	case is("HasHeaderKey"):
		kind, option = "has_header_key", config.get("name").required().as("name")
	case is("TopicNameMatches"):
		pattern := config.get("pattern").required()
		if _, err := regex.Compile(pattern.value); err != nil && !pattern.hasReference() {
			pattern.refuse("%v", err)
		}
		kind, option = "topic_name_matches", pattern.as("pattern")
	default:
		class.refuse("unknown predicate %.150s; nekton has RecordIsTombstone, TopicNameMatches and HasHeaderKey", class.value)
		config.ignore("the predicate is refused", "*")
		kind = "record_is_tombstone" // so that the transform's other faults are found
	}
	return []node{section("predicate", field("type", yamlout.String(kind)), option), field("negate", negate.boolean())}
}

// step returns the transform's processor, and notes what it makes of the records.
func (t transform) step(records *recordShape) node {
	fields := []node{field("part", onlyIf(t.part == "key", yamlout.String(t.part)))}
	for _, option := range t.options {
		found := t.config.get(option.keys...)
		value := option.read(found)
		if option.required && !value.Present() {
			found.refuse("is required")
		}
		fields = append(fields, field(strings.ReplaceAll(option.keys[0], ".", "_"), value))
	}
	fields = t.adapt(fields, records)
	t.config.ignore("nekton sizes its own caches", "logical.table.cache.size", "logical.destination.cache.size")

	origin := "transforms." + t.alias
	switch {
	case !strings.HasPrefix(t.processor, "qlik_"):
		return component(t.processor, origin, append(fields, t.condition...)...).Because(origin)
	case t.condition != nil:
		inner := field("processors", yamlout.List(component(t.processor, origin, fields...)))
		return component("connect_when", origin, append(t.condition, inner)...).Because(origin)
	}
	return component(t.processor, origin, fields...).Because(origin)
}
