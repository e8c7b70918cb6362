package convert

import (
	"testing"
)

const (
	override  = "consumer.override."
	plainJAAS = `org.apache.kafka.common.security.plain.PlainLoginModule required username="bob" password="hunter2";`
	avro      = "value.converter=io.confluent.connect.avro.AvroConverter\nvalue.converter.schema.registry.url=https://registry.invalid\n"
	decoded   = "pipeline.processors.0.schema_decode"
)

func TestConsumer(t *testing.T) {
	checkAll(t, map[string]example{
		"defaults": {config: ably, report: []string{"brokers are at localhost:9092", "security.protocol is PLAINTEXT"}, want: map[string]string{
			"input.kafka": "{seed_brokers: ['localhost:9092'], topics: [t], consumer_group: connect-n, start_offset: earliest, on_error: stop}",
		}},
		"overrides": {config: ably + prefixed(override, `
bootstrap.servers=a:1, b:2
group.id=g
auto.offset.reset=NONE
isolation.level=Read_Committed
session.timeout.ms=1.5e4
max.poll.interval.ms=2147483647
group.instance.id=i
client.rack=r
client.id=c
max.poll.records=10
interceptor.classes=io.confluent.monitoring.clients.interceptor.MonitoringConsumerInterceptor`),
			report: []string{"max.poll.records: nekton sizes", "an instance_id of its own"},
			want: map[string]string{"input.kafka": `{seed_brokers: ['a:1', 'b:2'], topics: [t], consumer_group: g, start_offset: committed, on_error: stop,
read_committed: true, session_timeout: 15s, rebalance_timeout: 596h31m23.647s, instance_id: i, rack: r, client_id: c}`}},
		"the connector wins over the worker": {
			config: ably + override + "auto.offset.reset=earliest\ngroup.id=no\nconsumer.group.id=no",
			worker: "bootstrap.servers=w:1\ngroup.id=cluster\nconsumer.auto.offset.reset=latest\nconsumer.isolation.level=read_committed\nplugin.path=/x",
			report: []string{"consumer.auto.offset.reset (worker): overridden by", "plugin.path (worker)", "group.id, consumer.group.id: Connect reads it only"},
			want:   map[string]string{"input.kafka": "{seed_brokers: ['w:1'], topics: [t], consumer_group: connect-n, start_offset: earliest, on_error: stop, read_committed: true}"}},
		"the flag wins over all": {config: ably + override + "bootstrap.servers=a:1", flags: Request{Brokers: "f:1,g:1"},
			want: map[string]string{"input.kafka.seed_brokers": "['f:1', 'g:1']"}},
		"no name":        {config: ably + "name=", report: []string{"CONNECTOR_NAME"}, want: map[string]string{"input.kafka.consumer_group": "connect-${CONNECTOR_NAME}"}},
		"name by flag":   {config: ably + "name=", flags: Request{Name: "a b"}, want: map[string]string{"input.kafka.consumer_group": "connect-a b"}},
		"a Java pattern": {config: ably + "topics=\ntopics.regex=^a|\\\\Qb.\\\\E", want: map[string]string{"input.kafka.topics": `['^(?:^a|b\.)$']`, "input.kafka.regexp_topics": "true"}},
		"a repeated key": {config: ably + "topics=u", report: []string{"topics has two values, on lines 2 and 9"}, want: map[string]string{"input.kafka.topics": "[u]"}},
		"a foreign key":  {config: ems + "owner.team=x\nclient.id=y", report: []string{"owner.team, client.id: unknown"}},
		"another connector": {config: common + "connector.class=io.example.JdbcSink\nconnection.password=hunter2\ntopic=x\ntransforms=a\ntransforms.a.type=Flatten$Key",
			flags: Request{TransformsOnly: true}, report: []string{"connection.password: a setting of the connector itself"},
			want: map[string]string{"output": "~", "pipeline.processors": "[connect_flatten: {part: key}]"}},
	})
}

func TestErrorPolicy(t *testing.T) {
	const all, topic, invalid = "errors.tolerance=ALL\n", "errors.deadletterqueue.topic.name=dead\n", "connect.ems.error.policy.continue.on.invalid.input=true\n"
	policy := func(config, onError, deadLetters string) example {
		return example{config: config, want: map[string]string{"input.kafka.on_error": onError, "input.kafka.dead_letter_topic": deadLetters}}
	}
	checkAll(t, map[string]example{
		"tolerant":              policy(ems+all+"errors.deadletterqueue.topic.name=", "skip", "~"),
		"dead letters":          policy(ems+all+topic+"errors.retry.timeout=-1", "dead_letter", "dead"),
		"a topic alone":         policy(ems+topic, "stop", "~"),
		"invalid rows skipped":  policy(ems+invalid, "skip", "~"),
		"invalid rows kept":     policy(ems+invalid+topic, "dead_letter", "dead"),
		"failed mappings alone": policy(ably+topic+"onFailedRecordMapping=DLQ", "stop", "dead"),
	})
}

func TestSecurity(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE----- AQID BAUG -----END CERTIFICATE-----"
	sasl := func(lines, want string, report ...string) example {
		return example{config: ably + prefixed(override, "security.protocol=sasl_plaintext\n"+lines), report: report, want: map[string]string{"input.kafka.sasl": want, "input.kafka.tls": "~"}}
	}
	tls := func(lines, want string, report ...string) example {
		return example{config: ably + prefixed(override, "security.protocol=SSL\n"+lines), report: report, want: map[string]string{"input.kafka.tls": want}}
	}
	const bob = "{mechanism: PLAIN, username: bob, password: '${KAFKA_PASSWORD}'}"
	checkAll(t, map[string]example{
		"plain": sasl("sasl.mechanism=plain\nsasl.jaas.config="+plainJAAS, bob),
		"references in JAAS": sasl(`sasl.mechanism=SCRAM-SHA-256
sasl.jaas.config=x.ScramLoginModule required username="${file:/a:u}" password="${env:PW}";`, "{mechanism: SCRAM-SHA-256, username: '${KAFKA_USERNAME}', password: '${PW}'}"),
		"JAAS by reference": sasl("sasl.mechanism=PLAIN\nsasl.jaas.config=${file:/a:jaas}",
			"{mechanism: PLAIN, username: '${KAFKA_USERNAME}', password: '${KAFKA_PASSWORD}'}", "the password in the JAAS text"),
		"OAuth": sasl(`sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler
sasl.oauthbearer.token.endpoint.url=https://id.invalid/token
sasl.jaas.config=x.OAuthBearerLoginModule required clientId='c' clientSecret='hunter2' scope='a b' extension_pool='p';`,
			"{mechanism: OAUTHBEARER, username: c, password: '${KAFKA_PASSWORD}', token_url: 'https://id.invalid/token', scopes: [a, b], extensions: {pool: p}}"),
		"Strimzi's OAuth": sasl(`sasl.mechanism=OAUTHBEARER
sasl.jaas.config=x.OAuthBearerLoginModule required oauth.client.id="c" oauth.client.secret="hunter2" oauth.token.endpoint.uri="https://id.invalid";`,
			"{mechanism: OAUTHBEARER, username: c, password: '${KAFKA_PASSWORD}', token_url: 'https://id.invalid'}"),
		"credentials alone": {config: ably + override + "sasl.jaas.config=" + plainJAAS, report: []string{"security.protocol is SASL_SSL", "sasl.mechanism is PLAIN"},
			want: map[string]string{"input.kafka.sasl": bob, "input.kafka.tls": "{enabled: true}"}},
		"from the worker's consumer": {config: ably + override + "sasl.jaas.config=" + plainJAAS,
			worker: prefixed("consumer.", "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nssl.endpoint.identification.algorithm=") + "sasl.jaas.config=hunter2",
			want:   map[string]string{"input.kafka.sasl": bob, "input.kafka.tls_skip_host_check": "true"}},
		"from the worker itself": {config: ably, worker: "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=" + plainJAAS,
			report: []string{"connects as the worker itself"}, want: map[string]string{"input.kafka.sasl": bob}},
		"PEM text": tls("ssl.truststore.type=PEM\nssl.truststore.certificates="+certificate+"\nssl.keystore.certificate.chain=${file:/a:b}\nssl.keystore.key=hunter2\nssl.key.password=hunter2",
			`{enabled: true, root_cas: "-----BEGIN CERTIFICATE-----\nAQIDBAUG\n-----END CERTIFICATE-----", client_certs: [{cert: '${KAFKA_CERT}', key: '${KAFKA_KEY}', password: '${KAFKA_KEY_PASSWORD}'}]}`),
		"PEM files": tls("ssl.truststore.type=pem\nssl.truststore.location=/ca.pem\nssl.keystore.type=PEM\nssl.keystore.location=/me.pem",
			"{enabled: true, root_cas_file: /ca.pem, client_certs: [{cert_file: /me.pem, key_file: /me.pem}]}"),
	})
}

func TestConverters(t *testing.T) {
	const bare = "name=n\ntopics=t\nconnector.class=ChannelSink\nchannel=c\nclient.key=hunter2\n"
	const envelope = "{compat: true, format: connect_json, replace_null_with_default: true}"
	registry := func(lines, want string) example {
		return example{config: ems + avro + prefixed("value.converter.", lines), want: map[string]string{decoded + ".registry": want}}
	}
	checkAll(t, map[string]example{
		"JSON with schemas": {config: ems + "value.converter.schemas.enable=TRUE", want: map[string]string{decoded: envelope}},
		"nulls kept":        {config: ems + "value.converter.schemas.enable=\nvalue.converter.replace.null.with.default=false", want: map[string]string{decoded: "{compat: true, format: connect_json}"}},
		"XML":               {config: ems + "value.converter=com.celonis.kafka.connect.ems.converter.XmlConverter", want: map[string]string{decoded: "{format: xml}"}},
		"Protobuf by alias": {config: ems + avro + "value.converter=ProtobufConverter", want: map[string]string{decoded + ".format": "registry"}},
		"JSON Schema":       {config: ems + avro + "value.converter=io.confluent.connect.json.JsonSchemaConverter", want: map[string]string{decoded + ".format": "registry"}},
		"an unread key":     {config: ems + "key.converter=org.apache.kafka.connect.converters.LongConverter", report: []string{"key.converter: nothing reads the key"}},
		"strings and bytes": {config: ably + "value.converter=ByteArrayConverter", want: map[string]string{"pipeline": "~", "output.ably.value_format": "bytes", "output.ably.key_format": "string"}},
		"none":              {config: bare, report: []string{"Each value is JSON", "Each key is JSON"}, want: map[string]string{"pipeline.processors.1.schema_decode.allow_plain": "true"}},
		"options as a hint": {config: bare + "key.converter.schemas.enable=false\nvalue.converter.schema.registry.url=http://r", report: []string{"a registry is named"}, want: map[string]string{decoded + ".format": "registry"}},
		"all from the worker": {config: bare + "value.converter.schemas.enable=false", worker: "key.converter=StringConverter\nvalue.converter=JsonConverter",
			report: []string{"value.converter.schemas.enable: Connect ignores it"}, want: map[string]string{decoded: envelope}},
		"nothing from the worker": {config: bare + "value.converter=JsonConverter", worker: "key.converter=StringConverter\nvalue.converter=JsonConverter\nvalue.converter.schemas.enable=false",
			want: map[string]string{decoded: envelope}},
		"user info":      registry("basic.auth.credentials.source=USER_INFO\nschema.registry.basic.auth.user.info=bob:hunter2", "{url: 'https://registry.invalid', user_info: '${REGISTRY_USER_INFO}'}"),
		"two references": registry("basic.auth.user.info=${env:U}:${file:/a:b}", "{url: 'https://registry.invalid', username: '${U}', password: '${REGISTRY_PASSWORD}'}"),
		"in the URL":     registry("schema.registry.url=https://bob:hunter2@r.invalid", "{url: '${REGISTRY_URL}'}"),
		"token and CA": registry("bearer.auth.token=hunter2\nschema.registry.ssl.truststore.location=/t.jks\nuse.latest.version=true\nauto.register.schemas=false",
			"{url: 'https://registry.invalid', bearer_token: '${REGISTRY_TOKEN}', trust_store: {path: /t.jks}}"),
	})
}

func TestReferences(t *testing.T) {
	checkAll(t, map[string]example{
		"of every type": {config: ems + "name=${env:NAME}\ntopics=${file:/a,b:topics},u\n" + override + "auto.offset.reset=${env:RESET}\n" + prefixed("connect.ems.", `
endpoint=https://${vault:ems:team}.invalid/items
commit.records=${env:RECORDS}
commit.interval.ms=${file:/a:interval}
error.policy=${env:POLICY}
embed.kafka.metadata=${env:EMBED}
authorization.key="Bearer ${aes256:hunter2}"`),
			want: map[string]string{
				"input.kafka.topics": "['${CONNECTOR_TOPICS}', u]", "input.kafka.consumer_group": "connect-${NAME}",
				"input.kafka.batching": "{count: '${RECORDS}', period: '${EMS_COMMIT_INTERVAL_MS}ms'}", "output.ems.endpoint": "https://${EMS_ENDPOINT}.invalid/items",
				"output.ems.error_policy": "${POLICY:throw}", "output.ems.embed_kafka_metadata": "${EMBED}", "output.ems.authorization": "Bearer ${EMS_KEY}",
			}},
		"in another spelling": {config: ably + "errors.tolerance=${env:T}\nerrors.deadletterqueue.topic.name=dead\n" +
			prefixed(override, "security.protocol=${file:/a:protocol}\nisolation.level=${env:I}\nsasl.jaas.config="+plainJAAS),
			report: []string{"ON_ERROR: dead_letter if errors.tolerance gives all, and otherwise stop", "KAFKA_TLS: true if " + override + "security.protocol gives SSL or SASL_SSL"},
			want: map[string]string{
				"input.kafka.on_error": "${ON_ERROR:stop}", "input.kafka.dead_letter_topic": "dead", "input.kafka.tls": "{enabled: '${KAFKA_TLS}'}",
				"input.kafka.read_committed": "${KAFKA_READ_COMMITTED}", "input.kafka.sasl.mechanism": "PLAIN",
			}},
		"a name is never shared":  {config: ably + "client.id=${env:ABLY_API_KEY}", want: map[string]string{"output.ably.key": "${ABLY_API_KEY_2}", "output.ably.client_id": "${ABLY_API_KEY}"}},
		"beside a literal secret": {config: ably + "client.key=hunter2:${env:REST}", report: []string{"with its references filled in"}, want: map[string]string{"output.ably.key": "${ABLY_API_KEY}"}},
		"a secret with lines":     {config: ably + `client.key=hunter2\nx`, report: []string{`with \ written as \\`}},
		"a redacted secret":       {config: ems + "connect.ems.authorization.key=[hidden]", want: map[string]string{"output.ems.authorization": "${EMS_AUTHORIZATION}"}},
	})
}
