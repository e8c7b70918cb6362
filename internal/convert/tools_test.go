package convert

import "testing"

func emsWith(lines string) string { return ems + prefixed("connect.ems.", lines) }

func TestEMS(t *testing.T) {
	checkAll(t, map[string]example{
		"every key of the output": {config: emsWith(`
connection.id=conn
client.id=me
data.primary.key=a , b
allow.null.pk=TRUE
order.field.name=seq
data.fallback.varchar.length=100
embed.kafka.metadata=false
commit.size.bytes=100000
commit.records=7
commit.interval.ms=1500
parquet.write.flush.records=5
parquet.row.group.size.bytes=2048
tmp.dir=/tmp/x
inmemfs.enable=false
debug.keep.parquet.files=true
error.policy=Retry
max.retries=3
retry.interval=2000
sink.put.timeout.ms=9000
convert.decimals.to.double=true
proxy.host=proxy.invalid
proxy.port=1080
proxy.type=socks4
proxy.auth.type=BASIC
proxy.auth.username=bob
proxy.auth.password=hunter2
pool.max.idle=1
pool.keepalive=1000
pool.explicit.close=true`), report: []string{"flattener.enable is true", "write.flush.records: a file's size"}, want: map[string]string{
			"input.kafka.batching": "{count: 7, period: 1.5s}",
			"pipeline.processors":  "[flatten: {compat: true, numeric_decimals: true}]",
			"output.ems": `{endpoint: 'https://ems.invalid/items', authorization: '${EMS_AUTHORIZATION}', table: rows, connection_id: conn, client_id: me,
primary_keys: [a, b], allow_null_primary_keys: true, order_field: seq, fallback_varchar_length: 100, embed_kafka_metadata: false, decimals_to_double: true,
compat: true, max_file_bytes: 100000, row_group_bytes: 2048, in_memory: false, tmp_dir: /tmp/x, keep_files: true, error_policy: retry, max_retries: 3,
retry_interval: 2s, batch_timeout: 9s, proxy: {type: socks5, host: proxy.invalid, port: 1080, username: bob, password: '${EMS_PROXY_PASSWORD}'},
pool: {max_idle: 1, keep_alive: 1s, explicit_close: true}}`}},
		"keys without effect": {config: emsWith("order.field.name=a\ninmemfs.enable=true\ndebug.keep.parquet.files=true\nobfuscation.sha512.salt=hunter2\nproxy.type=HTTP\nconnection.id= "),
			report: []string{"order.field.name: there is no primary key", "keep.parquet.files: files are built in memory", "salt: no fields", "proxy.type: there is no proxy"}},
		"continue loses data": {config: emsWith("error.policy=CONTINUE"), warns: true, report: []string{"continue loses data"}},
		"large batches":       {config: emsWith("commit.records=1000000"), want: map[string]string{"input.kafka.batching.count": "1000000", "input.kafka.max_buffered_bytes": "256000000"}},
		"large files":         {config: emsWith("commit.size.bytes=100000000"), want: map[string]string{"output.ems.max_file_bytes": "100000000", "input.kafka.max_buffered_bytes": "200000000"}},
		"endless batches":     {config: emsWith("commit.records=2147483647\ncommit.size.bytes=9000000000\ncommit.interval.ms=9223372036854775807"), want: map[string]string{"input.kafka.batching.count": "0"}},
		"no flattener":        {config: emsWith("flattener.enable=false\nflattener.collections.discard=false\nexplode.mode=list\nembed.kafka.metadata=false"), want: map[string]string{"pipeline.processors": "[explode: {}]"}},
		"chunks of text": {config: emsWith("flattener.jsonblob.chunks=2\ndata.fallback.varchar.length=9") + "value.converter=StringConverter",
			want: map[string]string{"pipeline.processors": "[json_chunks: {chunks: 2, chunk_bytes: 9, format: string}]"}},
		"no lower case without a schema": {config: emsWith("convert.lowercase.fields=true\nflattener.collections.discard=true"),
			report: []string{"names keep their case"}, want: map[string]string{"pipeline.processors": "[flatten: {compat: true, discard_collections: true}]"}},
		"the manual's spelling": {config: emsWith("obfuscation.fields=a.b\nobfusation.method=SHA512\nobfusation.sha512.salt=hunter2"), report: []string{"did not know this spelling", "unsalted"},
			want: map[string]string{"pipeline.processors.0.obfuscate": "{fields: [a.b], match_columns: true, method: sha512, salt: '${OBFUSCATION_SALT}', compat: true}"}},
		"a random salt": {config: emsWith("obfuscation.fields=a.b\nobfuscation.method=sha512\nobfuscation.sha512.randomsalt=true"),
			want: map[string]string{"pipeline.processors.0.obfuscate": "{fields: [a.b], match_columns: true, method: sha512, random_salt: true}"}},
		"a reference names no chunk": {config: emsWith("obfuscation.fields=${env:MASK}\nflattener.jsonblob.chunks=2\ndata.fallback.varchar.length=9"),
			report: []string{"To mask a chunk"}},
		"a masked chunk": {config: emsWith("obfuscation.fields=payload_chunk2\nflattener.jsonblob.chunks=2\ndata.fallback.varchar.length=9"),
			want: map[string]string{"pipeline.processors.1.obfuscate": "{fields: [payload_chunk2]}"}},
	})
}

func TestAbly(t *testing.T) {
	url := func(lines, want string) example {
		return example{config: ably + prefixed("client.", lines), want: map[string]string{"output.ably.url": want, "output.ably.environment": "~"}}
	}
	checkAll(t, map[string]example{
		"every key": {config: ably + `channel=a:#{value.first name.x}:#{value.b-c}
message.name=#{topic}
onFailedRecordMapping=Skip
batchExecutionThreadPoolSize=4
batchExecutionMaxBufferSize=9
batchExecutionMaxBufferSizeMs=0
messagePayloadSizeMax=262144
` + prefixed("client.", `
id=me
tls=true
environment=acme
port=0
tls.port=443
fallback.hosts=a.invalid, b.invalid
http.open.timeout=1000
http.request.timeout=2000
http.max.retry.count=1
async.http.threadpool.size=8
loglevel=2
push.full.wait=false
proxy=true
proxy.host=proxy.invalid
proxy.port=3128
proxy.username=bob
proxy.password=hunter2
proxy.non.proxy.hosts=.*\\.local,x
proxy.pref.auth.type=DIGEST`), want: map[string]string{
			"input.kafka.batching": "{count: 9, period: 0s}",
			"output.ably": `{key: '${ABLY_API_KEY}', client_id: me, channel: "a:#{value['first name']['x']}:#{value.b-c}", message_name: '#{topic}', value_format: json,
key_format: string, compat: true, on_failed_mapping: skip, max_message_bytes: 262144, requests_per_batch: 4, environment: acme, fallback_hosts: [a.invalid, b.invalid],
max_fallback_attempts: 1, connect_timeout: 1s, request_timeout: 2s,
proxy: {url: 'http://proxy.invalid:3128', username: bob, password: '${ABLY_PROXY_PASSWORD}', auth: digest, no_proxy: ['*.local', x]}}`}},
		"a host":              url("rest.host=h.invalid\ntls.port=8443\nport=80\nenvironment=x", "https://h.invalid:8443"),
		"plain to loopback":   url("rest.host=127.0.0.1\ntls=false\nport=8080", "http://127.0.0.1:8080"),
		"a port alone":        url("tls.port=8443", "https://main.realtime.ably.net:8443"),
		"by reference":        url("rest.host=${env:H}\ntls.port=${env:P}", "https://${H}:${P}"),
		"dlq without a topic": {config: ably + "onFailedRecordMapping=dlq", report: []string{"the pipeline stops"}, want: map[string]string{"output.ably.on_failed_mapping": "stop"}},
		"keys without effect": {config: ably + "messagePayloadSizeMax=10\nclient.proxy.password=hunter2", report: []string{"never applied it", "client.proxy is not true"},
			want: map[string]string{"output.ably.max_message_bytes": "~", "output.ably.proxy": "~"}},
	})
}

func TestKafkaTransform(t *testing.T) {
	const rules = "pipeline.processors.0.rules_transform"
	checkAll(t, map[string]example{
		"remote rules": {config: streams + `rules.type=Remote
retry.maxExecutions=3
retry.baseWait="20 millis"
retry.maxWait=1.5s
sync.timeout=2 Minutes
play.ws.timeout.connection=500
play.ws.timeout.idle=1 hour
play.ws.timeout.request=1d
play.ws.cache.expire=10 min
play.ws.compressionEnabled=true
play.ws.ahc.idleConnectionInPoolTimeout=30 seconds
LuceneMatcher.fieldSeparator=/
JsonTemplate.delimiters.start=${
JsonTemplate.delimiters.end=}
JsonTemplate.fieldSeparator=:
JsonTemplate.metaPrefix=@
JsonTemplate.thisIdentifier=it
JsonTemplate.commandPrefix=%
TZ=UTC`, want: map[string]string{rules: `{url: 'https://rules.invalid', expire_after: 600s, timeout: 86400s, connect_timeout: 500ms, idle_timeout: 3600s,
retry: {max_retries: 3, base_wait: 20ms, max_wait: 1.5s, timeout: 120s}, query_field_separator: /, query: {compat: true},
syntax: {start: '${', end: '}', field_separator: ':', meta_prefix: '@', this_identifier: it, command_prefix: '%'}}`}},
		"a token in the URL":       {config: streams + "rules.url=https://rules.invalid/?access_token=hunter2", want: map[string]string{rules + ".url": "${RULES_URL}"}},
		"local rules by reference": {config: streams + "rules.type=local\nrules.local=${env:RULES}", want: map[string]string{rules: "{rules: '${RULES}', query: {compat: true}}"}},
		"Streams": {config: streams + prefixed("kafka.", `
auto.offset.reset=earliest
consumer.auto.offset.reset=latest
commit.interval.ms=5000
processing.guarantee=at_least_once
default.deserialization.exception.handler=org.apache.kafka.streams.errors.LogAndContinueExceptionHandler
security.protocol=SASL_PLAINTEXT
sasl.mechanism=PLAIN
sasl.jaas.config=`+plainJAAS+`
producer.compression.type=LZ4
producer.acks=all
max.request.size=2000000
state.dir=/tmp`), want: map[string]string{
			"input.kafka": `{seed_brokers: ['kafka.invalid:9092'], topics: [in], consumer_group: app, on_error: skip, commit_period: 5s, start_offset: latest,
sasl: {mechanism: PLAIN, username: bob, password: '${KAFKA_PASSWORD}'}}`,
			"output.kafka": `{seed_brokers: ['kafka.invalid:9092'], topic: out, compression: lz4, max_message_bytes: 2000000,
sasl: {mechanism: PLAIN, username: bob, password: '${KAFKA_PASSWORD}'}}`}},
	})
}
