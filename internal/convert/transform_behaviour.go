package convert

import (
	"regexp"
	"slices"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// reprinted matches the header values that Connect parses and prints again, so that 007
// becomes 7.
var reprinted = regexp.MustCompile(`^(?:[+"[{]|-?0\d|-?\d+\.\d*0$)`)

// adapt adds what depends on the converters and on the original's behaviour.
func (t transform) adapt(fields []node, records *recordShape) []node {
	findings, shape := t.config.c.report, &records.value
	if t.part == "key" || t.processor == "connect_value_to_key" {
		shape = &records.key
	}
	fields = append(fields, t.millisecondCount())
	if slices.Contains(needStructs, t.processor) {
		t.checkHasFields(records)
	}
	switch t.processor {
	case "connect_jsonpath_filter":
		findings.check("transforms.%s follows Confluent's manual, and was not compared with its code. Try it on a record that lacks a field of the condition, and on a tombstone.", t.alias)
	case "connect_logical_table_router":
		if t.class == debezium+"ToLogicalTopicRouter" && !t.config.get("key.field.name").present() {
			fields = append(fields, field("key_field_name", yamlout.String("__dbz__sourceIdentifier")))
		}
	case "connect_cast", "connect_hoist_field", "connect_set_schema_metadata", "connect_timestamp_converter":
		fields = append(fields, field("read_as", onlyIf(shape.holds != "", yamlout.String(shape.holds))))
		t.makeJSON(shape)
	case "connect_value_to_key":
		t.makeJSON(shape)
	case "connect_insert_header":
		if literal := t.config.get("value.literal"); reprinted.MatchString(literal.value) {
			findings.check("%s is now sent exactly as it is written. Connect parsed it and printed it again, so that 007 became 7.", literal.key)
		}
	case "qlik_timestamp_converter":
		i := slices.IndexFunc(fields, func(n node) bool { return n.Key == "field" })
		fields[i] = field("fields", yamlout.List(field("", fields[i])))
		fields = append(fields, compat("Keeps milliseconds, and ignores text after the format, as ReplicateTimestampConverter did."))
		if precision := t.config.get("unix.precision"); precision.present() && !precision.is("microseconds") {
			findings.check("%s now applies. ReplicateTimestampConverter ignored it, and read microseconds.", precision.key)
		}
		t.makeJSON(shape)
	case "connect_extract_new_record_state":
		if !t.config.get("delete.tombstone.handling.mode").present() && !t.config.get("delete.handling.mode").present() && !t.config.get("drop.tombstones").present() {
			findings.assume("transforms.%s turns a delete into a tombstone, as current Debezium does. Older versions drop it: for that, set delete_tombstone_handling_mode: drop.", t.alias)
		}
		if shape.holds == holdsString || shape.holds == holdsBytes {
			findings.check("transforms.%s unwraps nothing, because Debezium passes on a value that is read as %s. To unwrap these, remove its read_as.", t.alias, shape.holds)
			fields = append(fields, field("read_as", yamlout.String(shape.holds)).Because("Debezium passed such values on unchanged. Remove this to unwrap them."))
		}
		if shape.schemaless {
			findings.check("transforms.%s changes nothing, because Debezium unwraps only events with a schema. To unwrap these, remove its compat.", t.alias)
			fields = append(fields, compat("Debezium passed events without a schema on unchanged. Remove this to unwrap them."))
		}
	}
	return fields
}

// needStructs are the transforms that Connect fails on text or bytes.
var needStructs = []string{
	"connect_insert_field", "connect_replace_field", "connect_mask_field", "connect_flatten", "connect_extract_field", "connect_value_to_key",
	"connect_header_from", "connect_jsonpath_filter", "connect_logical_table_router", "qlik_extract_new_record_state",
}

func (t transform) checkHasFields(records *recordShape) {
	part, shape := "value", records.value
	if t.readsKey() {
		part, shape = "key", records.key
	}
	if (shape.holds == holdsString || shape.holds == holdsBytes) && !shape.sometimesJSON {
		t.config.c.report.check("transforms.%s failed on a %s that is read as %s. It now works on one that holds a JSON object.", t.alias, part, shape.holds)
	}
}

var (
	quotedInPattern = regexp.MustCompile(`'[^']*'`)
	runOfS          = regexp.MustCompile(`S+`)
)

// millisecondCount keeps Java's meaning of S where a fraction of a second would differ.
// Qlik's longer runs stay fractions, since its times have microseconds.
func (t transform) millisecondCount() node {
	var pattern setting
	switch t.processor {
	case "connect_timestamp_converter", "qlik_timestamp_converter":
		pattern = t.config.get("format")
	case "connect_timestamp_router":
		pattern = t.config.get("timestamp.format")
	default:
		return node{}
	}
	isQlik := t.processor == "qlik_timestamp_converter"
	if pattern.hasReference() {
		return enabled("count_milliseconds", !isQlik)
	}
	run := len(runOfS.FindString(quotedInPattern.ReplaceAllString(pattern.value, "")))
	const exact = len("SSS")
	switch {
	case run > exact && isQlik:
		t.config.c.report.check("%s: the run of S is now a fraction of a second. Java read .123456 as two minutes, and printed 123 ms as 000123.", pattern.key)
		return node{}
	case run > exact && t.processor == "connect_timestamp_converter":
		t.config.c.report.check("%s: text with more than three digits for S is now read as a fraction of a second. Java read .123456 as two minutes.", pattern.key)
	}
	return enabled("count_milliseconds", run > 0).Because("As in Java, S counts milliseconds.")
}

func (t transform) makeJSON(shape *partShape) {
	if t.condition == nil {
		shape.holds = holdsJSON
	} else {
		shape.sometimesJSON = true
	}
}
