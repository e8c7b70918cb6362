package convert

import (
	"regexp"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

const apicurioConverter = "io.apicurio.registry.utils.converter.AvroConverter"

var apicurioAPI = regexp.MustCompile(`/apis/registry/v[23]/?$`)

// apicurioDecoder translates the options of Apicurio's converter. Its records can be read
// if they are in Confluent's format, through the API that Apicurio offers Confluent's clients.
func (c *conversion) apicurioDecoder(class setting, options scope) []node {
	own := options.under("apicurio.registry.")
	asConfluent, handler, url := own.get("as-confluent"), own.get("id-handler").literal(), own.get("url")
	hasShortIDs := handler.with(simpleName(handler.value)).is("Legacy4ByteIdHandler", "Default4ByteIdHandler")
	if !asConfluent.isTrue() && !hasShortIDs {
		class.refuse("nekton has no counterpart of Apicurio's own format. It reads Confluent's, which needs %s=true", asConfluent.key)
		options.ignore("the converter is refused", "*")
		return nil
	}
	switch id := own.get("use-id"); id.oneOf("contentId", "globalId") {
	case "globalId":
		id.refuse("Apicurio's Confluent API looks schemas up by contentId, so a globalId would find another schema")
	case "":
		c.report.check("%s is absent. The records must hold content ids. Apicurio 2 writes global ids by default, which find other schemas unless its ccompat.legacy-id-mode is on.", id.key)
	}
	if apicurioAPI.MatchString(url.value) {
		url = url.with(apicurioAPI.ReplaceAllString(url.value, "/apis/ccompat/v7"))
	} else if url.present() {
		c.report.check("%s must give Apicurio's Confluent API, which ends in /apis/ccompat/v7.", url.key)
	}
	own.refuse("nekton reads only Confluent's headers, and not Apicurio's", "headers.enabled")
	own.requireDefault("avro.encoding", "nekton reads only Avro's binary encoding", "BINARY")
	own.ignore("only a serializer reads it", "auto-register", "auto-register.if-exists", "find-latest", "artifact-resolver-strategy", "artifact.*", "dereference-schema")
	own.ignore("nekton waits for a registry that is down, and sizes its own caches", "check-period-ms", "retry-count", "retry-backoff-ms")

	login := own.under("auth.").or(options.under("apicurio.auth."))
	registry := []node{
		field("url", url.required().address("REGISTRY_URL")),
		login.get("username").as("username"),
		field("password", login.get("password").secret("REGISTRY_PASSWORD", wholeValue)),
	}
	if endpoint := login.get("service.token.endpoint"); endpoint.present() {
		registry = append(registry, registryOAuth(endpoint, login.get("client.id"), login.get("client.secret"), login.get("client.scope")))
	}
	return []node{
		field("format", yamlout.String("registry")), section("registry", registry...),
		options.get("enhanced.avro.schema.support").toggle(false).as("full_branch_names"), nullsTakeDefaults(toggle{on: true}),
	}
}
