package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// emsShaping returns the processors for what the EMS connector does to a record.
func (c *conversion) emsShaping(config scope, value partShape) []node {
	reshape, flattens, chunks := c.emsFlattener(config, value)
	if value.holds != holdsJSON && !value.sometimesJSON && !chunks {
		c.report.check("The connector rejected a value that is read as %s. nekton uploads it if it is a JSON object.", value.holds)
	}
	explode, lowercase := config.get("explode.mode"), config.get("convert.lowercase.fields")
	// The mask looks inside a list's rows even if they stay in one column.
	explodes := explode.toggleOf("EMS_EXPLODE", "NONE", "LIST")

	// A path may name a nested field, as the connector's manual says, or a flattened
	// column, as the connector behaved. One obfuscate that matches both spellings masks
	// each field exactly once.
	mask := readObfuscation(config)
	var inRecord, inChunks []string
	for _, path := range mask.paths {
		if chunks && chunkColumn.MatchString(path) {
			inChunks = append(inChunks, path)
		} else {
			inRecord = append(inRecord, path)
		}
	}
	if chunks && mask.fields.hasReference() {
		c.report.check("%s is taken to name fields of the record. To mask a chunk such as payload_chunk1, write its name out and convert again.", mask.fields.key)
	}
	var lowercases toggle
	if !value.schemaless || !lowercase.is("true") && !lowercase.hasReference() || lowercasesPlainJSON(config, lowercase, mask.paths) {
		lowercases = lowercase.toggle(false)
	}
	var masking node
	if inRecord != nil {
		masking = mask.processor(inRecord, flattens.as("match_columns"), explodes.as("in_rows"), lowercase.toggle(false).as("ignore_case"))
	}
	return []node{
		lowercases.guard(component("lowercase_keys", classKey)),
		masking,
		emsExplodes(config, explodes).guard(component("explode", explode.key)),
		reshape,
		mask.processor(inChunks).Because("nekton:allow obfuscate-order\nThese paths name the chunks themselves."),
	}
}

var chunkColumn = regexp.MustCompile(`^payload_chunk\d+$`)

// emsFlattener returns the processor that flattens records or cuts them into chunks, if any.
func (c *conversion) emsFlattener(config scope, value partShape) (reshape node, flattens toggle, chunked bool) {
	flattener, discard, chunks := config.get("flattener.enable"), config.get("flattener.collections.discard"), config.get("flattener.jsonblob.chunks")
	if !flattener.present() {
		c.report.assume("%s is true, which has been the connector's default since 1.8.3. Its manual says false.", flattener.key)
	}
	flattens = flattener.toggle(true)
	text := []node{
		compat("Spells values inside JSON text as the connector did."),
		config.get("convert.decimals.to.double").toggle(false).as("numeric_decimals"),
		enabled("unnamed_xml_text", value.isXML),
	}
	if value.holds != holdsJSON && !value.sometimesJSON {
		text = nil
	}
	switch {
	case !flattens.mayBeOn():
		if discard.ignoreIf(discard.hasReference(), "the flattener is off").isTrue() {
			discard.refuse("needs %s", flattener.key)
		}
		if chunks.present() {
			chunks.refuse("needs %s", flattener.key)
		}
		return node{}, flattens, false
	case chunks.present():
		discard.ignore("the record is stored whole, in chunks")
		return flattens.guard(emsChunks(chunks, config.get("data.fallback.varchar.length"), value, text)), toggle{}, true
	}
	return flattens.guard(component("flatten", flattener.key, append([]node{field("discard_collections", discard.boolean())}, text...)...)), flattens, false
}

func emsChunks(chunks, length setting, value partShape, text []node) node {
	if !length.present() {
		chunks.refuse("needs %s", length.key)
	}
	format := yamlout.String(holdsJSON)
	if value.holds != holdsJSON {
		format = onlyIf(!value.sometimesJSON, yamlout.String(holdsString))
	}
	return component("json_chunks", chunks.key, append([]node{field("chunks", chunks.number()), field("chunk_bytes", length.number()), field("format", format)}, text...)...)
}

// metadataColumns are added after lower-casing.
var metadataColumns = []string{"kafkaPartition", "kafkaOffset", "kafkaPartitionOffset", "kafkaTimestamp"}

// lowercasesPlainJSON reports whether to lower-case the names of records without a
// schema. The connector did not, so it is done only if the config counts on it: it has
// obfuscation paths, and every field that it names is in lower case.
func lowercasesPlainJSON(config scope, lowercase setting, paths []string) bool {
	named := slices.Concat(paths, config.get("data.primary.key").names(), config.get("order.field.name").names())
	named = slices.DeleteFunc(named, func(name string) bool { return slices.Contains(metadataColumns, name) })
	if all := reference.ReplaceAllString(strings.Join(named, ","), ""); len(paths) > 0 && all == strings.ToLower(all) {
		config.c.report.check("%s now applies to these values, as the obfuscation paths suggest. The connector changed only values with a schema.", lowercase.key)
		return true
	}
	const keepCase = "the connector changes only values with a schema, so names keep their case"
	if len(paths) > 0 {
		config.c.report.check("%s applies only to the obfuscation paths: %s.", lowercase.key, keepCase)
	} else {
		lowercase.ignore(keepCase)
	}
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
	fields := config.get("obfuscation.fields")
	o := obfuscation{fields: fields, paths: fields.names()}
	if len(o.paths) == 0 {
		if fields.given() {
			fields.refuse("names no field; remove it to mask nothing")
		}
		either.ignore("no fields are obfuscated", "method", "sha512.salt", "sha512.randomsalt")
		return o
	}
	if slices.Contains(o.paths, "kafkaPartitionOffset") {
		fields.refuse("kafkaPartitionOffset is added after masking; set embed.kafka.metadata=false to leave it out")
	}
	o.options = obfuscationMethod(either.get("method"), either.get("sha512.salt"), config.get("obfuscation.sha512.randomsalt"))
	return o
}

func obfuscationMethod(method, salt, randomSalt setting) []node {
	findings := method.c.report
	if strings.Contains(method.key, "obfusation") {
		findings.check("%s now applies. The connector did not know this spelling, and wrote asterisks.", method.key)
	}
	maySalt := method.is("sha512") || method.hasReference()
	salt = salt.ignoreIf(!maySalt, "the method is not sha512")
	random := randomSalt.ignoreIf(!maySalt || salt.present(), "it is for sha512 without a salt").toggle(false)
	if method.is("sha512") && !salt.present() && !random.mayBeOn() {
		salt.refuse("is required with the method sha512")
	}
	options := []node{field("method", method.choice("fix", "sha1", "sha512")), field("salt", salt.secret("OBFUSCATION_SALT", wholeValue)), random.as("random_salt")}
	switch {
	case maySalt && salt.present():
		findings.check("The sha512 digests are unsalted, to match those that the connector wrote. For a new table, remove obfuscate's compat.")
		return append(options, compat("Matches the digests in the table: the connector hashes twice, and leaves the salt out."))
	case method.is("sha1"), method.hasReference():
		return append(options, compat("Matches the digests in the table: the connector hashes twice."))
	}
	return options
}

func (o obfuscation) processor(paths []string, matching ...node) node {
	list := field("fields", o.fields.with(strings.Join(paths, ",")).list())
	return onlyIf(len(paths) > 0, component("obfuscate", o.fields.key, slices.Concat([]node{list}, matching, o.options)...))
}
