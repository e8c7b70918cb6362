package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// registryDecoder translates the options of Confluent's converters.
func (c *conversion) registryDecoder(options scope) []node {
	url := options.get("schema.registry.url").required().address("REGISTRY_URL")
	tls, hostCheck := c.tls(options.under("schema.registry.ssl."), "REGISTRY")
	if skipsHostCheck(hostCheck) || hostCheck.hasReference() {
		c.report.check("nekton checks the schema registry's host name against its certificate, whatever the converter did.")
	}
	// The registry's client takes its keys with or without this prefix.
	client := options.or(options.under("schema.registry."))
	registry := slices.Concat([]node{field("url", url)}, registryLogin(client),
		[]node{field("timeout", client.get("http.read.timeout.ms").timeout()), section("tls", tls...)})
	ignoresDefaults := options.get("ignore.default.for.nullables")
	defaults := nullsTakeDefaults(ignoresDefaults.with(cmp.Or(ignoresDefaults.value, "false")).toggleOf("REPLACE_NULL_WITH_DEFAULT", "true", "false"))

	client.refuse("set HTTPS_PROXY in nekton's environment instead, and remove this key", "proxy.host", "proxy.port")
	client.ignore("nekton waits for a registry that is down", "http.connect.timeout.ms", "max.retries", "retries.wait.ms", "retries.max.wait.ms", "url.randomize")
	options.refuse("nekton runs no schema rules, which include field encryption", "rule.*", "use.latest.with.metadata")
	options.refuse("nekton does not validate records against a JSON Schema", "json.fail.invalid.schema")
	options.refuse("it changes the decoded fields in a way that nekton cannot", "int.for.enums", "generalized.sum.type.support", "flatten.unions",
		"generate.struct.for.nulls", "wrapper.for.nullables", "flatten.singleton.unions", "context.name.strategy")
	options.requireDefault("wrapper.for.raw.primitives", "nekton always unwraps Protobuf's wrapper types", "true")
	options.ignore("each record is read with the schema that wrote it", "use.latest.version", "use.schema.id", "latest.compatibility.strict",
		"id.compatibility.strict", "specific.avro.reader")
	options.ignore("only a serializer reads it", "auto.register.schemas", "normalize.schemas", "key.subject.name.strategy", "value.subject.name.strategy",
		"reference.subject.name.strategy", "skip.known.types", "object.additional.properties", "json.schema.spec.version", "json.oneof.for.nullables",
		"avro.remove.java.properties", "discard.type.doc.default", "allow.optional.map.keys")
	options.ignore("it shapes Connect's own schemas, and no values", "enhanced.avro.schema.support", "enhanced.protobuf.schema.support", "connect.meta.data",
		"scrub.invalid.names", "optional.for.nullables", "optional.for.proto2", "use.optional.for.nonrequired", "generate.index.for.unions")
	options.ignore("nekton sizes its own caches", "schemas.cache.config", "schemas.cache.size", "max.schemas.per.subject", "latest.cache.*", "missing.*")
	return []node{field("format", yamlout.String("registry")), section("registry", registry...), defaults}
}

func registryLogin(client scope) []node {
	// If the credentials source is a reference, infer it from which credentials are set.
	source := func(key, credentials string) setting {
		found := client.get(key)
		return found.ignoreIf(found.hasReference() && client.has(credentials), "nekton signs in with "+credentials)
	}
	if bearer := source("bearer.auth.credentials.source", "bearer.auth.token"); bearer.present() && !bearer.is("STATIC_TOKEN") {
		bearer.refuse("nekton can give a registry only a fixed token")
		client.ignore("its source is refused", "bearer.auth.*")
	}
	basic := source("basic.auth.credentials.source", "basic.auth.user.info")
	if basic.ignoreIf(basic.hasReference(), "nekton signs in if the URL has credentials").oneOf("URL", "USER_INFO", "SASL_INHERIT") == "SASL_INHERIT" {
		basic.refuse("use USER_INFO, and give the SASL username and password in basic.auth.user.info")
	}
	token, both := client.get("bearer.auth.token"), client.get("basic.auth.user.info")
	if token.present() && both.present() {
		token.refuse("cannot be set together with %s", both.key)
	}
	fields := []node{field("bearer_token", token.secret("REGISTRY_TOKEN", wholeValue))}
	if user, password, split := cutOutsideReferences(both.value, ':'); split && both.with(user).isReference() {
		return append(fields,
			field("username", both.own(yamlout.Text(both.with(user).partsNamed("REGISTRY_USERNAME")...))),
			field("password", both.with(strings.TrimSpace(password)).secret("REGISTRY_PASSWORD", "the password in")))
	}
	return append(fields, field("user_info", both.secret("REGISTRY_USER_INFO", wholeValue)))
}
