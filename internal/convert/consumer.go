package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/convert/yamlout"
)

const brokersKey = "bootstrap.servers"

// connectConsumer returns the input's fields for the consumer that Connect gives a sink.
func (c *conversion) connectConsumer(name setting) []node {
	worker := c.in(c.worker, "")
	consumer := c.in(c.config, "consumer.override.").or(worker.under("consumer."))

	group := consumer.get("group.id")
	groupName := group.text()
	switch {
	case group.present():
	case name.present():
		groupName = name.with("connect-" + name.value).text()
	case c.request.Fleet != nil: // whose variables start out blank, and "connect-" alone would pass for a group
		variable := c.variables.holding("group", "consumer.group", "the consumer group, which is connect- and the connector's name as GET /connectors lists it")
		c.report.check("The config has no name, which decides the consumer group, so a variable stands for that.")
		groupName = yamlout.Text(variable)
	default: // a wrong guess at the group would read the topic again
		variable := c.variables.holding("name", "connector.name", "the connector's name as GET /connectors lists it, which the file lacks and which decides the consumer group; or convert with --name")
		variable.Literal = "connect-"
		groupName = yamlout.Text(variable)
	}

	if c.in(c.config, "").has("topics.regex") {
		consumer.requireDefault("exclude.internal.topics", "no pattern of nekton's matches an internal topic; list it in topics", "true")
	}

	brokers := consumer.or(worker).get(brokersKey)
	fields := slices.Concat(
		[]node{c.brokers(brokers), field("consumer_group", groupName.Because("The connector's own group, so that reading resumes at its offsets."))},
		consumerFields(consumer), c.connection(c.security(consumer)),
	)

	others := c.in(c.config, "producer.override.").or(c.in(c.config, "admin.override."))
	for _, other := range others.unread(brokersKey) {
		if other.value != brokers.value && other.value != c.request.Brokers {
			other.refuse("nekton writes dead letters to the cluster that it reads")
		}
	}
	if c.in(c.config, "errors.").has("deadletterqueue.topic.name") {
		checkInterceptors(c.in(c.config, "producer.override.").or(worker.under("producer.")))
	}
	others.ignore("dead letters use the consumer's connection", "*")
	return fields
}

// security returns the scope in which to look up a consumer's security keys. If the
// consumer has no security.protocol, the worker's own keys apply. Without a worker file,
// the protocol is inferred from the consumer's credentials.
func (c *conversion) security(consumer scope) scope {
	const protocolKey, mechanismKey = "security.protocol", "sasl.mechanism"
	hasProtocol := consumer.get(protocolKey).present()
	if worker := c.in(c.worker, ""); len(c.worker.entries) > 0 {
		if hasProtocol || !worker.get(protocolKey).present() {
			return consumer
		}
		c.report.assume("The consumer connects as the worker itself does, since there is no consumer.%s.", protocolKey)
		return consumer.or(worker)
	}

	var assumed configfile.File
	assume := func(key, value string) {
		assumed.Entries = append(assumed.Entries, configfile.Entry{Key: key, Value: value})
		c.report.assume("The worker's consumer.%s is %s. Pass --worker to be sure.", key, value)
	}
	jaas, mechanism := consumer.get("sasl.jaas.config"), consumer.get(mechanismKey)
	switch {
	case hasProtocol:
	case jaas.present() || mechanism.present():
		assume(protocolKey, "SASL_SSL")
	case consumer.has("ssl.truststore.*", "ssl.keystore.*"):
		assume(protocolKey, "SSL")
	default:
		assume(protocolKey, "PLAINTEXT")
	}
	for module, usual := range map[string]string{"PlainLoginModule": "PLAIN", "ScramLoginModule": "SCRAM-SHA-512", "OAuthBearerLoginModule": "OAUTHBEARER"} {
		if class, _, _ := strings.Cut(jaas.value, " "); !mechanism.present() && simpleName(class) == module {
			assume(mechanismKey, usual)
		}
	}
	return consumer.or(c.in(newKeyUsage(assumed, " (assumed)", c.report), ""))
}

func (c *conversion) brokers(configured setting) node {
	switch flag := c.request.Brokers; {
	case flag != "":
		configured.ignore("overridden by --brokers")
		configured = setting{c: c, key: "--brokers", value: flag}
	case !configured.present():
		configured = configured.with("localhost:9092")
		c.report.assume("The brokers are at %s. Pass --brokers or --worker.", configured.value)
	}
	return field("seed_brokers", configured.list())
}

// consumerFields translates the keys of a Java consumer that are not about its connection.
func consumerFields(consumer scope) []node {
	reset := consumer.get("auto.offset.reset")
	var start node
	switch {
	case reset.hasReference():
		start = reset.choice("earliest", "latest", "committed")
	case reset.is("none"):
		start = yamlout.String("committed")
	default:
		start = reset.with(cmp.Or(reset.oneOf("earliest", "latest", "none"), "earliest")).text()
	}
	instance := consumer.get("group.instance.id")
	if instance.present() {
		consumer.c.report.check("%s: give each nekton process an instance_id of its own.", instance.key)
	}
	fields := []node{
		field("start_offset", start),
		consumer.get("isolation.level").toggleOf("KAFKA_READ_COMMITTED", "read_uncommitted", "read_committed").as("read_committed"),
		field("session_timeout", consumer.get("session.timeout.ms").millis()),
		field("rebalance_timeout", consumer.get("max.poll.interval.ms").millis()),
		instance.as("instance_id"),
		consumer.get("client.rack").as("rack"),
	}
	for _, part := range []string{"key", "value"} {
		consumer.requireDefault(part+".deserializer", "nekton cannot run a Java deserializer", "ByteArrayDeserializer")
	}
	consumer.ignore("nekton sizes its own fetches, within max_buffered_bytes",
		"max.poll.records", "max.partition.fetch.bytes", "fetch.min.bytes", "fetch.max.bytes", "fetch.max.wait.ms", "check.crcs")
	consumer.ignore("nekton rebalances cooperatively, and commits what is written",
		"heartbeat.interval.ms", "partition.assignment.strategy", "group.protocol", "group.remote.assignor",
		"enable.auto.commit", "auto.commit.interval.ms", "internal.leave.group.on.close")
	consumer.ignore("nekton waits for a missing topic, and no pattern matches an internal one", "allow.auto.create.topics", "exclude.internal.topics")
	return fields
}

// connection translates the keys that every Java client has.
func (c *conversion) connection(client scope) []node {
	const owner = "KAFKA" // which starts the variables' names
	usesTLS, usesSASL := protocol(client, owner)
	fields := []node{client.get("client.id").as("client_id")}
	if usesTLS.mayBeOn() {
		tls, stores, hostCheck := c.tls(client.under("ssl."), owner)
		skip := enabled("tls_skip_host_check", skipsHostCheck(hostCheck))
		if hostCheck.hasReference() {
			skip = toggle{variable: hostCheck.derived(owner+"_SKIP_HOST_CHECK", "true if %s gives nothing, and otherwise false", hostCheck.key)}.as(skip.Key)
		}
		fields = append(fields, section("tls", append([]node{usesTLS.as("enabled")}, tls...)...), skip)
		fields = append(fields, stores...)
	} else {
		client.ignore("security.protocol has no TLS", "ssl.*")
	}
	if usesSASL {
		fields = append(fields, c.sasl(client.under("sasl."), owner))
	} else {
		const reason = "security.protocol has no SASL"
		client.get("sasl.mechanism").ignore(reason)
		client.get("sasl.jaas.config").ignore(reason)
		client.ignore(reason, "sasl.*")
	}

	checkInterceptors(client)
	client.ignore("nekton has Prometheus metrics instead", "metric.reporters", "metrics.*", "auto.include.jmx.reporter", "enable.metrics.push", "confluent.monitoring.*")
	client.ignore("nekton keeps its own connections, and waits out an outage",
		"request.timeout.ms", "default.api.timeout.ms", "connections.max.idle.ms", "client.dns.lookup", "retries", "retry.backoff.ms", "retry.backoff.max.ms",
		"reconnect.backoff.ms", "reconnect.backoff.max.ms", "receive.buffer.bytes", "send.buffer.bytes", "socket.*", "metadata.*", "security.providers")
	client.ignore("restart nekton when a variable changes", "config.providers", "config.providers.*")
	return fields
}

// checkInterceptors accepts those that only watch.
func checkInterceptors(client scope) {
	interceptors := client.get("interceptor.classes")
	interceptors.ignore("nekton has Prometheus metrics instead")
	for _, class := range interceptors.names() {
		if !matchesAny(class, []string{"*.Monitoring*Interceptor", "*.Tracing*Interceptor"}) {
			interceptors.refuse("nekton cannot run %.100s, which may change or decrypt records", class)
		}
	}
}

func protocol(client scope, owner string) (usesTLS toggle, usesSASL bool) {
	given := client.get("security.protocol")
	if !given.hasReference() {
		name := given.oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
		return toggle{on: strings.HasSuffix(name, "SSL")}, strings.HasPrefix(name, "SASL")
	}
	if usesSASL = client.get("sasl.mechanism").present(); usesSASL {
		client.c.report.assume("%s gives SASL_SSL or SASL_PLAINTEXT, since there is a SASL mechanism.", given.key)
	} else {
		client.c.report.assume("%s gives SSL or PLAINTEXT, since there is no SASL mechanism.", given.key)
	}
	return toggle{variable: given.derived(owner+"_TLS", "true if %s gives SSL or SASL_SSL, and otherwise false", given.key)}, usesSASL
}

// inputOrder puts the brokers first and the security last.
func inputOrder(fields []node) []node {
	rank := map[string]int{"seed_brokers": -1, "tls": 1, "tls_skip_host_check": 1, "trust_store": 1, "key_store": 1, "sasl": 1}
	slices.SortStableFunc(fields, func(a, b node) int { return rank[a.Key] - rank[b.Key] })
	return fields
}
