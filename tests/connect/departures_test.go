//go:build integration

package connect

import "regexp"

// departure is a way in which nekton differs from Java on purpose. Each is in
// docs/transforms.md.
type departure struct {
	reason string
	// report matches "transform and properties | record | difference".
	report *regexp.Regexp
}

const debeziumTime = `(millis|micros|nanos|days|zoned) `

var intended = []departure{
	{"Java masks a decimal at a scale that its converters refuse",
		regexp.MustCompile(`^MaskField.* \| (small )?decimal .* only Java fails: .*mismatching scale`)},
	{"a masked ZonedTimestamp is no longer called one",
		regexp.MustCompile(`^MaskField.* \| zoned .* \| \w+ schema: `)},
	{"Java keeps a logical type's name when it casts a whole key or value",
		regexp.MustCompile(`^Cast.* spec=\w+ \| .* \| (only Java fails: .*Invalid type for (Date|Time|Timestamp|Decimal),|\w+ schema: .*Java \{name:"io.debezium.time.)`)},
	{"Java prints a date before 1970 as a time of day",
		regexp.MustCompile(`^(Cast|HeaderFrom).* \| (date|timestamp) -1 \| .*"1969-12-31`)},
	{"Java does not know Debezium's times for what they are",
		regexp.MustCompile(`^TimestampConverter.* \| ` + debeziumTime + `.* \| (only Java fails|key:|value:)`)},
	{"Java cannot read text without a format",
		regexp.MustCompile(`^TimestampConverter.* only Java fails: .*"config.format" is null`)},
	{"Java parses a header's literal and prints it again",
		regexp.MustCompile(`^InsertHeader .* value.literal=(007|1.50|null|\[1, 2]|\{"a": 1}) \| .* \| headers: `)},
	{"Java can only rename a struct",
		regexp.MustCompile(`^SetSchemaMetadata.* only Java fails: .*non-struct type`)},
	{"Debezium 3.4's router puts a column's default in place of its null",
		regexp.MustCompile(`^ByLogicalTableRouter .* nulls \| value: nekton .*level:null.*Java .*level:5`)},
	{"Debezium fails to drop columns from a tombstone",
		regexp.MustCompile(`^ExtractNewRecordState .*delete-to-tombstone drop.fields.* \| delete.* only Java fails: java.lang.NullPointerException`)},
}
