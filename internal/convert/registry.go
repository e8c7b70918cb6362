package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// registryDecoder translates the options of Confluent's converters.
func (c *conversion) registryDecoder(part string, options scope) []node {
	address := options.get("schema.registry.url").required()
	if name := c.in(c.config, "").get("schema.context.name"); name.present() && !name.is("default") { // a managed connector's
		address = address.with(strings.TrimSuffix(address.value, "/") + "/contexts/." + strings.TrimPrefix(name.value, "."))
	}
	url := address.address("REGISTRY_URL")
	tls, stores, hostCheck := c.tls(options.under("schema.registry.ssl."), "REGISTRY")
	if skipsHostCheck(hostCheck) || hostCheck.hasReference() {
		c.report.check("nekton checks the schema registry's host name against its certificate, whatever the converter did.")
	}
	// The registry's client takes its keys with or without this prefix.
	client := options.or(options.under("schema.registry."))
	registry := slices.Concat([]node{field("url", url)}, registryLogin(client),
		[]node{field("timeout", client.get("http.read.timeout.ms").timeout()), section("tls", tls...)}, stores)
	ignoresDefaults := options.get("ignore.default.for.nullables")
	defaults := nullsTakeDefaults(ignoresDefaults.with(cmp.Or(ignoresDefaults.value, "false")).toggleOf("REPLACE_NULL_WITH_DEFAULT", "true", "false"))

	client.refuse("set HTTPS_PROXY in nekton's environment instead, and remove this key", "proxy.host", "proxy.port")
	client.ignore("nekton waits for a registry that is down", "http.connect.timeout.ms", "max.retries", "retries.wait.ms", "retries.max.wait.ms", "url.randomize")
	options.refuse("nekton runs no schema rules, which include field encryption", "rule.*", "use.latest.with.metadata")
	options.refuse("nekton does not validate records against a JSON Schema", "json.fail.invalid.schema")
	options.refuse("it changes the decoded fields in a way that nekton cannot", "int.for.enums", "generalized.sum.type.support", "flatten.unions",
		"generate.struct.for.nulls", "wrapper.for.nullables", "preserve.additional.properties", "context.name.strategy")
	options.refuse("it reads records into Java classes, which change their fields", "specific.avro.reader", "specific.avro.*.type", "avro.reflection.allow.null",
		"schema.reflection", "avro.use.logical.type.converters", "specific.protobuf.*", "derive.type", "json.*.type")
	options.requireDefault("wrapper.for.raw.primitives", "nekton always unwraps Protobuf's wrapper types", "true")
	options.requireDefault("flatten.singleton.unions", "nekton always reads a union of one type as that type", "true")
	options.requireDefault("optional.for.proto2", "nekton always reads an unset optional field as null", "true")
	options.requireDefault(part+".schema.id.deserializer", "nekton looks for a schema's id in the headers, and then before the data", "DualSchemaIdDeserializer", "PrefixSchemaIdDeserializer")

	latest := options.get("use.latest.version").toggle(false)
	if latest.mayBeOn() {
		options.requireDefault(part+".subject.name.strategy", "with use.latest.version, nekton names the subject only after the topic", "TopicNameStrategy")
	}
	reading := []node{
		latest.as("use_latest_version"),
		options.get("enhanced.avro.schema.support").toggle(false).as("full_branch_names"),
		field("numbered_oneofs", options.get("generate.index.for.unions").boolean()),
	}

	options.ignore("only a serializer reads it", "auto.register.schemas", "normalize.schemas", "use.schema.id", "use.schema.guid", "latest.compatibility.strict",
		"id.compatibility.strict", "reference.subject.name.strategy", "skip.known.types", "object.additional.properties", "json.schema.spec.version",
		"json.oneof.for.nullables", "avro.remove.java.properties", "allow.optional.map.keys", "*.schema.id.serializer")
	options.ignore("each record names its own schema", "key.subject.name.strategy", "value.subject.name.strategy")
	options.ignore("it changes the names, docs or parameters of schemas, and no field or value", "enhanced.protobuf.schema.support", "connect.meta.data", "discard.type.doc.default")
	options.ignore("it changes names as they are written, and a registered schema has only valid ones", "scrub.invalid.names")
	options.ignore("it says which fields may be null, and changes no value", "optional.for.nullables", "use.optional.for.nonrequired")
	options.ignore("nekton sizes its own caches, and looks for a later version every five minutes", "schemas.cache.config", "schemas.cache.size", "max.schemas.per.subject", "latest.cache.*", "missing.*")
	return append([]node{field("format", yamlout.String("registry")), section("registry", registry...), defaults}, reading...)
}

func registryOAuth(url, id, secret, scopes setting) node {
	return section("oauth",
		field("token_url", url.required().address("REGISTRY_TOKEN_URL")),
		id.required().as("client_id"),
		field("client_secret", secret.required().secret("REGISTRY_CLIENT_SECRET", wholeValue)),
		field("scopes", scopes.list()))
}

func registryLogin(client scope) []node {
	// If the credentials source is a reference, infer it from which credentials are set.
	source := func(key, credentials string) setting {
		found := client.get(key)
		return found.ignoreIf(found.hasReference() && client.has(credentials), "nekton signs in with "+credentials)
	}
	cloud := []node{client.get("bearer.auth.logical.cluster").as("logical_cluster"), client.get("bearer.auth.identity.pool.id").as("identity_pool_id")}
	switch bearer := source("bearer.auth.credentials.source", "bearer.auth.token"); {
	case bearer.is("OAUTHBEARER"):
		auth := client.under("bearer.auth.")
		auth.ignore("nekton renews a token before it expires, and reads none of its claims", "cache.expiry.buffer.seconds", "scope.claim.name", "sub.claim.name")
		return append(cloud, registryOAuth(auth.get("issuer.endpoint.url"), auth.get("client.id"), auth.get("client.secret"), auth.get("scope")))
	case bearer.present() && !bearer.is("STATIC_TOKEN"):
		bearer.refuse("nekton can give a registry a fixed token (STATIC_TOKEN), or get one with client credentials (OAUTHBEARER)")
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
	fields := slices.Concat([]node{field("bearer_token", token.secret("REGISTRY_TOKEN", wholeValue))}, cloud)
	if user, password, split := cutOutsideReferences(both.value, ':'); split && both.with(user).isReference() {
		return append(fields,
			field("username", both.own(yamlout.Text(both.with(user).partsNamed("REGISTRY_USERNAME")...))),
			field("password", both.with(strings.TrimSpace(password)).secret("REGISTRY_PASSWORD", "the password in")))
	}
	return append(fields, field("user_info", both.secret("REGISTRY_USER_INFO", wholeValue)))
}
