package convert

import (
	"slices"
	"strings"

	"github.com/nekton/nekton/cmd/nekton/internal/convert/yamlout"
)

// emsShaping returns the processors for what the EMS connector does to a record.
func (c *conversion) emsShaping(config scope, value partShape) []node {
	flattener, discard, chunks := config.get("flattener.enable"), config.get("flattener.collections.discard"), config.get("flattener.jsonblob.chunks")
	if !flattener.present() {
		c.report.assume("%s is true, which has been the connector's default since 1.8.3. Its manual says false.", flattener.key)
	}
	explode := config.get("explode.mode")
	stages := shaping{explodes: explode.oneOf("NONE", "LIST") == "LIST"}
	var reshape node
	switch {
	case flattener.isFalse():
		if discard.isTrue() {
			discard.refuse("needs %s", flattener.key)
		}
		if chunks.present() {
			chunks.refuse("needs %s", flattener.key)
		}
	case chunks.present():
		discard.ignore("the record is stored whole, in chunks")
		stages.chunks, reshape = true, emsChunks(chunks, config.get("data.fallback.varchar.length"), value)
	default:
		stages.flattens, reshape = true, component("flatten", flattener.key, field("discard_collections", discard.boolean()))
	}
	if value.holds != holdsJSON && !value.sometimesJSON && !stages.chunks {
		c.report.check("The connector rejected a value that is read as %s. nekton uploads it if it is a JSON object.", value.holds)
	}

	mask := readObfuscation(config)
	stages.lowercases = lowercases(config, value, mask.paths)
	placed := stages.place(mask.paths)
	mask.review(placed, value)
	chunkMask := mask.processor(placed.chunks).Because("nekton:allow obfuscate-order\nThese paths name the chunks themselves.")
	return []node{
		onlyIf(stages.lowercases, component("lowercase_keys", classKey)),
		mask.processor(placed.record),
		onlyIf(stages.explodes, component("explode", explode.key)),
		mask.processor(placed.rows),
		reshape,
		mask.processor(placed.columns).Because("These are columns, as flatten names them."),
		chunkMask,
	}
}

func emsChunks(chunks, length setting, value partShape) node {
	if !length.present() {
		chunks.refuse("needs %s", length.key)
	}
	format := yamlout.String(holdsJSON)
	if value.holds != holdsJSON {
		format = onlyIf(!value.sometimesJSON, yamlout.String(holdsString))
	}
	return component("json_chunks", chunks.key, field("chunks", chunks.number()), field("chunk_bytes", length.number()), field("format", format))
}

// metadataColumns are added after lower-casing.
var metadataColumns = []string{"kafkaPartition", "kafkaOffset", "kafkaPartitionOffset", "kafkaTimestamp"}

// lowercases reports whether names go to lower case. The connector leaves input
// without a schema alone, but there a path in lower case would miss its field.
func lowercases(config scope, value partShape, paths []string) bool {
	wanted := config.get("convert.lowercase.fields")
	if !wanted.isTrue() || !value.schemaless {
		return wanted.isTrue()
	}
	named := slices.Concat(paths, config.get("data.primary.key").names(), config.get("order.field.name").names())
	named = slices.DeleteFunc(named, func(name string) bool { return slices.Contains(metadataColumns, name) })
	if all := strings.Join(named, ","); len(paths) > 0 && all == strings.ToLower(all) {
		config.c.report.check("%s now applies to these values, so that obfuscation finds its fields in any case. The connector changed only values with a schema.", wanted.key)
		return true
	}
	if len(paths) > 0 {
		config.c.report.check("Obfuscation paths are case-sensitive here, since names keep their case. List every spelling that the records use.")
	}
	wanted.ignore("the connector changes only values with a schema, so names keep their case")
	return false
}

// obfuscation is the connector's obfuscation.* keys.
type obfuscation struct {
	fields  setting
	paths   []string
	options []node
}

func readObfuscation(config scope) obfuscation {
	// The manual misspells two of the keys.
	either := config.under("obfuscation.").or(config.under("obfusation."))
	fields := config.get("obfuscation.fields").literal()
	o := obfuscation{fields: fields, paths: fields.names()}
	if len(o.paths) == 0 {
		if fields.given() {
			fields.refuse("names no field; remove it to mask nothing")
		}
		either.ignore("no fields are obfuscated", "method", "sha512.salt", "sha512.randomsalt")
		return o
	}
	method := either.get("method")
	name := method.oneOf("fix", "sha1", "sha512")
	if strings.Contains(method.key, "obfusation") {
		config.c.report.check("%s now applies. The connector did not know this spelling, and wrote asterisks.", method.key)
	}
	salt := either.get("sha512.salt").ignoreIf(name != "sha512", "the method is not sha512")
	random := config.get("obfuscation.sha512.randomsalt").ignoreIf(name != "sha512" || salt.present(), "it is for sha512 without a salt").isTrue()
	if name == "sha512" && !salt.present() && !random {
		salt.refuse("is required with the method sha512")
	}
	o.options = []node{method.with(name).as("method"), field("salt", salt.secret("OBFUSCATION_SALT", wholeValue)), enabled("random_salt", random)}
	switch {
	case name == "sha1":
		o.options = append(o.options, compat("Matches the digests in the table: the connector hashes twice."))
	case name == "sha512" && !random:
		o.options = append(o.options, compat("Matches the digests in the table: the connector hashes twice, and leaves the salt out."))
		config.c.report.check("The sha512 digests are unsalted, to match those that the connector wrote. For a new table, remove obfuscate's compat.")
	}
	return o
}

// review reports what the placed paths cannot do.
func (o obfuscation) review(placed placement, value partShape) {
	if slices.Contains(o.paths, "kafkaPartitionOffset") {
		o.fields.refuse("kafkaPartitionOffset is added after masking; set embed.kafka.metadata=false to leave it out")
	}
	for _, path := range placed.merged {
		if !value.schemaless {
			o.fields.c.report.check("%s is masked as the column %s, which is listed too. If it lies in a map, which gives no such column, list only %[1]s.", path, columnOf(path))
		}
	}
}

func (o obfuscation) processor(paths []string) node {
	list := field("fields", o.fields.with(strings.Join(paths, ",")).list())
	return onlyIf(len(paths) > 0, component("obfuscate", o.fields.key, append([]node{list}, o.options...)...))
}
