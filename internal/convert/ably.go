package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/client/ably/template"
	"github.com/nekton/nekton/internal/convert/yamlout"
)

// ably translates the keys of Ably's connector.
func (c *conversion) ably(records *recordShape, policy errorPolicy) sink {
	c.ownKeys = []string{"client.*", "message.*"}
	config := c.in(c.config, "")
	client := config.under("client.")
	channel, name := config.get("channel").required(), config.get("message.name")
	keyFormat, valueFormat := records.key.holds, records.value.holds
	if templates := channel.value + name.value; records.key.sometimesJSON && (strings.Contains(templates, "#{key.") || strings.Contains(templates, "#{key[")) {
		keyFormat = holdsJSON
	}
	if records.value.sometimesJSON {
		valueFormat = holdsJSON
	}
	onFailure, reportsDeadLetters := ablyMappingPolicy(config, policy)
	threads := config.get("batchExecutionThreadPoolSize")
	size := config.get("messagePayloadSizeMax")
	const ablysLimit = 64 << 10
	limit, known := size.integer()
	buffer := config.get("batchExecutionMaxBufferSize")
	if buffer.is("0") { // 0 turns the connector's buffer off, but would mean no limit to the kafka input
		buffer = buffer.with("1")
	}

	output := slices.Concat([]node{
		field("key", client.get("key").required().secret("ABLY_API_KEY", wholeValue)),
		client.get("id").as("client_id"),
		ablyTemplate(channel).as("channel"),
		ablyTemplate(name).as("message_name"),
		field("value_format", yamlout.String(valueFormat)),
		field("key_format", yamlout.String(keyFormat)),
		compat("Templates take the numbers that the connector saw."),
		field("on_failed_mapping", onFailure),
		field("max_message_bytes", size.ignoreIf(known && limit < ablysLimit, "the connector never applied it, so Ably's own limit holds").number()),
		field("requests_per_batch", threads.ignoreIf(threads.is("1"), "order holds at any number of requests").number()),
	}, ablyEndpoint(client), []node{ablyProxy(client)})

	config.refuse("nekton cannot encrypt messages", "cipher.*", "client.cipher.*", "client.channel.cipher.*")
	client.refuse("nekton signs in with client.key alone", "token", "token.params", "use.token.auth")
	client.ignore("logger.level sets nekton's own log", "loglevel")
	client.ignore("nekton has no such pool", "async.http.threadpool.size")
	client.ignore("it does not concern publishing over REST", "push.full.wait", "realtime.host", "realtime.request.timeout", "auto.connect", "queue.messages",
		"echo.messages", "query.time", "transport.params", "channel.retry.timeout", "channel.params", "token.params.*")
	client.ignore("nekton always publishes JSON, with message ids", "use.binary.protocol", "idempotent.rest")
	return sink{
		output:             component("ably", classKey, output...),
		batching:           batchLimits{count: buffer, period: config.get("batchExecutionMaxBufferSizeMs")}.fields(""),
		reportsDeadLetters: reportsDeadLetters,
	}
}

func ablyMappingPolicy(config scope, policy errorPolicy) (onFailure node, reportsDeadLetters bool) {
	given, hasTopic := config.get("onFailedRecordMapping"), policy.deadLetters.present()
	older := config.get("skipOnKeyAbsence").ignoreIf(given.present(), "overridden by "+given.key)
	switch {
	case given.hasReference() && hasTopic:
		return given.choice("stop", "skip", "dlq"), true
	case given.hasReference():
		return given.choice("stop", "skip"), false
	case older.hasReference() || older.isTrue():
		config.c.report.check("%s now skips every record that gives no channel or name, and not only those without a key.", older.key)
		if !older.hasReference() {
			return yamlout.String("skip"), false
		}
		variable := older.derived("ABLY_ON_FAILED_MAPPING", "skip if %s gives true, and otherwise stop", older.key)
		variable.StandIn = "stop"
		return yamlout.Text(variable), false
	case given.is("dlq") && !hasTopic:
		config.c.report.check("%s is dlq, but there is no %s. So the pipeline stops at such a record, as the connector did.", given.key, policy.deadLetters.key)
		return yamlout.String("stop"), false
	}
	return yamlout.String(cmp.Or(given.oneOf("stop", "skip", "dlq"), "stop")), given.is("dlq")
}

var fieldPath = regexp.MustCompile(`#\{(key|value)\.([^}]+)\}`)

// ablyTemplate rewrites field names with spaces or punctuation as ['a name']. The
// connector took them literally, but nekton's templates would read them as syntax.
func ablyTemplate(s setting) setting {
	return s.with(fieldPath.ReplaceAllStringFunc(s.value, func(substitution string) string {
		if _, err := template.Parse(substitution, template.Structured{Key: true, Value: true}); err == nil || strings.ContainsAny(substitution, "|'[") {
			return substitution
		}
		match := fieldPath.FindStringSubmatch(substitution)
		if slices.Contains(strings.Split(match[2], "."), "") {
			return substitution
		}
		return "#{" + match[1] + "['" + strings.ReplaceAll(match[2], ".", "']['") + "']}"
	}))
}

func ablyEndpoint(client scope) []node {
	secure, host, environment := client.get("tls"), client.get("rest.host"), client.get("environment")
	if secure.hasReference() {
		client.c.report.assume("%s gives true, since nekton sends the key over plain HTTP only to loopback.", secure.key)
		secure = secure.with("true")
	}
	scheme, usualPort := "https://", "443"
	port, otherPort := client.get("tls.port"), client.get("port")
	if secure.isFalse() {
		scheme, usualPort, port, otherPort = "http://", "80", otherPort, port
	}
	otherPort.ignore("it is the port for the other value of " + secure.key)

	url, suffix := host, ""
	if port.present() && !port.is("0", usualPort) && port.number().Present() {
		suffix = ":" + port.value
	}
	if !host.present() && (suffix != "" || secure.isFalse()) {
		cluster := "main"
		if environment.present() && !environment.is("production") {
			cluster = environment.value
		}
		url = port.with(cluster + ".realtime.ably.net")
	} else {
		environment = environment.ignoreIf(host.present(), "overridden by "+host.key)
	}
	if secure.isFalse() {
		url.key = secure.key // so that a refusal of plain HTTP names the key that turned TLS off
	}
	return []node{
		field("url", url.own(onlyIf(url.present(), yamlout.Text(url.with(scheme+url.value+suffix).partsNamed("ABLY_HOST")...)))),
		onlyIf(!url.present(), environment.as("environment")),
		field("fallback_hosts", client.get("fallback.hosts").list()),
		field("max_fallback_attempts", client.get("http.max.retry.count").number()),
		field("connect_timeout", client.get("http.open.timeout").timeout()),
		field("request_timeout", client.get("http.request.timeout").timeout()),
	}
}

func ablyProxy(client scope) node {
	config := client.under("proxy.")
	wanted := client.get("proxy")
	if wanted.hasReference() && !config.has("host") || !wanted.hasReference() && !wanted.isTrue() {
		config.ignore("client.proxy is not true", "host", "port", "username", "password", "non.proxy.hosts", "pref.auth.type")
		return node{}
	}
	host, port, auth := config.get("host").required(), config.get("port").required(), config.get("pref.auth.type")
	if port.is("0") {
		port.refuse("is required")
	}
	if auth.is("X_ABLY_TOKEN") {
		client.c.report.assume("The proxy takes Basic authentication, since nekton has no X_ABLY_TOKEN. If it asks for Digest, set proxy.auth.")
		auth = auth.with("")
	}
	var url node
	if wanted.hasReference() {
		url = yamlout.Text(wanted.derived("ABLY_PROXY_URL", "http://HOST:PORT from %s and %s if %s gives true, and otherwise empty", host.key, port.key, wanted.key))
	} else if host.present() && port.number().Present() {
		url = host.with("http://" + host.value + ":" + port.value).text()
	}
	direct := config.get("non.proxy.hosts")
	return section("proxy",
		field("url", host.own(url)),
		config.get("username").as("username"),
		field("password", config.get("password").secret("ABLY_PROXY_PASSWORD", wholeValue)),
		field("auth", auth.choice("basic", "digest")),
		field("no_proxy", direct.with(strings.NewReplacer(".*", "*", `\.`, ".", "|", ",").Replace(direct.value)).list()),
	)
}
