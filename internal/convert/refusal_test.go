package convert

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/convert/configfile"
)

func TestRefusals(t *testing.T) {
	sasl := ably + override + "security.protocol=SASL_SSL\n" + override
	for _, c := range []struct{ config, key, reason string }{
		{common + "connector.class=io.example.JdbcSink\nconnection.url=x", "connector.class", "--transforms-only"},
		{common + "connector.class=com.ably.kafka.connect.ChanelSinkConnector", "connector.class", "did you mean com.ably"},
		{ably + "topics=", "topics", "is required"},
		{ably + "topics=a b", "topics", "a topic name is"},
		{ably + "topics.regex=a", "topics.regex", "together with topics"},
		{ably + "topics=\ntopics.regex=(?!a).*", "topics.regex", "no equivalent"},
		{ably + "errors.tolerance=some", "errors.tolerance", "not one of none, all"},
		{ably + "transforms=${env:T}", "transforms", "write its value in"},
		{ably + "errors.tolerence=all", "errors.tolerence", "did you mean errors.tolerance?"},
		{ably + "exactly.once.support=required", "exactly.once.support", "exactly-once"},
		{ably + "csfle.enabled=true", "csfle.enabled", "encryption"},
		{ably + "consumer.overide.group.id=g", "consumer.overide.group.id", "did you mean consumer.override.group.id?"},
		{ably + override + "interceptor.classes=com.example.Decrypt", override + "interceptor.classes", "com.example.Decrypt"},
		{ably + override + "auto.offset.reset=by_duration:P1D", override + "auto.offset.reset", "not one of"},
		{ably + "producer.override.bootstrap.servers=other:1", "producer.override.bootstrap.servers", "the cluster that it reads"},
		{sasl + "sasl.mechanism=AWS_MSK_IAM", override + "sasl.mechanism", "no AWS_MSK_IAM"},
		{sasl + "sasl.jaas.config=x.Krb5LoginModule required;", override + "sasl.jaas.config", "useKeyTab or useTicketCache"},
		{sasl + "sasl.mechanism=GSSAPI\n" + override + "sasl.jaas.config=" + plainJAAS, override + "sasl.mechanism", "does not go with"},
		{sasl + "sasl.jaas.config=x.Krb5LoginModule required useTicketCache=true serviceName=a;\n" + override + "sasl.kerberos.service.name=b", override + "sasl.kerberos.service.name", "differs"},
		{sasl + `sasl.jaas.config=x.Krb5LoginModule required useTicketCache=true principal="a@@b";`, override + "sasl.jaas.config", "not a principal"},
		{sasl + "security.protocol=SSL\n" + override + "ssl.keystore.type=JCEKS", override + "ssl.keystore.type", "keytool"},
		{sasl + "sasl.mechanism=PLAIN\n" + override + `sasl.jaas.config=x.PlainLoginModule required username="a" password="a" hunter2="b";`, override + "sasl.jaas.config", "has options"},
		{sasl + "sasl.mechanism=PLAIN\n" + override + `sasl.jaas.config=x.PlainLoginModule required password="hunter2`, override + "sasl.jaas.config", "one login module"},
		{ably + "hunter2+/==", "line 9", "lack a"},
		{ably + "value.converter=io.apicurio.registry.utils.converter.AvroConverter\nvalue.converter.apicurio.registry.url=x", "value.converter", "no counterpart"},
		{ably + "value.converter=AvroConverter", "value.converter.schema.registry.url", "is required"},
		{ably + avro + "value.converter.rule.executors._default_.param.secret=hunter2", "value.converter.rule.executors._default_.param.secret", "encryption"},
		{ably + "key.converter.encoding=UTF-16", "key.converter.encoding", "UTF-8"},
		{ably + "header.converter=JsonConverter", "header.converter", "as they are"},
		{ably + oneTransform("io.confluent.connect.transforms.Drop$Value", "schema.behavior=nullify"), "transforms.x.type", "unknown transform io.confluent"},
		{ably + oneTransform(stock+"Cats$Value", "spec=int8"), "transforms.x.type", "did you mean " + stock + "Cast$Value?"},
		{ably + oneTransform(stock+"Cast", "spec=int8"), "transforms.x.type", "$Key or $Value"},
		{ably + oneTransform("Cast$Value", "spec=a:int"), "transforms.x.spec", "int"},
		{ably + oneTransform("Flatten$Value", "delimeter=_"), "transforms.x.delimeter", "did you mean transforms.x.delimiter?"},
		{ably + oneTransform("RegexRouter", "regex=(a)\\\\1\nreplacement=b"), "transforms.x.regex", "no equivalent"},
		{ably + oneTransform("TimestampConverter$Value", "target.type=string"), "transforms.x.format", "is needed"},
		{ably + oneTransform(qlik+"ExtractNewRecordState", "add.fields=op"), "transforms.x.add.fields", "op"},
		{ably + "channel=#{values.a}", "channel", "values.a"},
		{ably + "message.name=#{key.a}", "message.name", "unstructured"},
		{ably + "client.key=", "client.key", "is required"},
		{ably + "client.tls=false", "client.tls", "only to loopback"},
		{ably + "client.channel.cipher.key=hunter2", "client.channel.cipher.key", "encrypt"},
		{emsWith("endpoint=http://ems.invalid"), "connect.ems.endpoint", "https"},
		{emsWith("authorization.key=hunter2"), "connect.ems.authorization.key", "AppKey or Bearer"},
		{emsWith("explode.mode=LST"), "connect.ems.explode.mode", "NONE, LIST"},
		{emsWith("proxy.host=h\nproxy.port=1\nproxy.type=SOCK"), "connect.ems.proxy.type", "socks5"},
		{emsWith("proxy.host=h"), "connect.ems.proxy.port", "is required"},
		{emsWith("commit.records=many"), "connect.ems.commit.records", "whole number"},
		{emsWith("flattener.jsonblob.chunks=2"), "connect.ems.flattener.jsonblob.chunks", "varchar.length"},
		{emsWith("obfuscation.fields=a\nobfuscation.method=sha512"), "connect.ems.obfuscation.sha512.salt", "is required"},
		{emsWith("obfuscation.fields=a.b,a.b.c"), "connect.ems.obfuscation.fields", "lies inside"},
		{emsWith("obfuscation.feilds=a"), "connect.ems.obfuscation.feilds", "did you mean connect.ems.obfuscation.fields?"},
		{emsWith("brand.new=1"), "connect.ems.brand.new", "may change the data"},
		{streams + "kafka.processing.guarantee=exactly_once", "kafka.processing.guarantee", "exactly-once"},
		{streams + "kafka.producer.partitioner.class=com.example.Mine", "kafka.producer.partitioner.class", "partitions by key"},
		{streams + "sync.timeout=soon", "sync.timeout", "not a duration"},
		{streams + "KAFKA_TOPIC_SINK=x", "KAFKA_TOPIC_SINK", "did you mean kafka.topic.sink?"},
		{streams + "rules.type=local\n" + `rules.local=[{"query":"a:[","template":1}]`, "rules.local", "rule"},
	} {
		t.Run(c.key+" "+c.reason, func(t *testing.T) {
			text, findings := example{config: c.config}.convert(t)
			assert.Empty(t, text)
			require.Len(t, findings.refusals, 1, findings.String())
			assert.Equal(t, c.key, findings.refusals[0].subject)
			assert.Contains(t, findings.refusals[0].text, c.reason)
		})
	}
}

func TestAllRefusalsComeAtOnce(t *testing.T) {
	_, findings := example{config: emsWith("target.table=\nendpoint=ftp://x\ndata.primary.key=1a\nmax.retries=0\ndata.fallback.varchar.length=70000\nexplode.mod=LIST") +
		"exactly.once.support=required\n" + oneTransform("com.example.Mine", "a=b")}.convert(t)
	var keys []string
	for _, refusal := range findings.refusals {
		keys = append(keys, strings.TrimPrefix(refusal.subject, "connect.ems."))
	}
	assert.ElementsMatch(t, []string{"target.table", "endpoint", "data.primary.key", "max.retries", "data.fallback.varchar.length", "explode.mod",
		"exactly.once.support", "transforms.x.type"}, keys)
}

// knownKeys returns the keys that a conversion asks for.
func knownKeys(t *testing.T, config string) []string {
	file, err := configfile.Read([]byte(config), configfile.Options{})
	require.NoError(t, err)
	c := newConversion(Request{Config: file})
	c.plan()
	return slices.Sorted(maps.Keys(c.config.known))
}

func TestWhatConvertsAlsoLints(t *testing.T) {
	security := prefixed(override, "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.jaas.config="+plainJAAS)
	bases := []string{
		emsWith("obfuscation.fields=a,b.c\nproxy.host=h\nproxy.port=1") + avro + security,
		ably + "client.proxy=true\nclient.proxy.host=h\nclient.proxy.port=1\n" + oneTransform("TimestampConverter$Value", "target.type=unix"),
		streams,
	}
	values := rapid.SampledFrom([]string{"", "0", "1", "70000", "99999999999", "-1", "true", "FALSE", "a", "a,b", "a.b:c", "#x '\"", "${env:V}", "${file:/a:b}x", "${V}", "https://a.invalid"})
	for _, base := range bases {
		keys := rapid.SampledFrom(knownKeys(t, base))
		rapid.Check(t, func(r *rapid.T) {
			config := base
			for range rapid.IntRange(1, 3).Draw(r, "changes") {
				config += keys.Draw(r, "key") + "=" + values.Draw(r, "value") + "\n"
			}
			if text, findings := (example{config: config}).convert(r); !findings.Refused() {
				assert.Empty(r, lint(r, text), text)
				assert.Empty(r, warnings(r, text), text)
			}
		})
	}
}

func TestOnlyComponentsCannotComeFromAVariable(t *testing.T) {
	security := prefixed(override, "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nssl.truststore.location=/t.jks\nsasl.jaas.config="+plainJAAS)
	bases := []string{
		emsWith("obfuscation.fields=a\nobfuscation.method=sha512\nobfuscation.sha512.salt=x\nproxy.host=h\nproxy.port=1\ndata.fallback.varchar.length=9") + avro + security,
		ably + "value.converter.schemas.enable=true\nclient.proxy=true\nclient.proxy.host=h\nclient.proxy.port=1\n" + oneTransform("TimestampConverter$Value", "target.type=unix"),
		ably + prefixed(override, "security.protocol=SASL_SSL\nssl.keystore.location=/k.jks\nsasl.jaas.config=x.Krb5LoginModule required useTicketCache=true;"),
		streams,
	}
	const shape = "write its value in"
	var refused []string
	for _, base := range bases {
		for _, key := range knownKeys(t, base) {
			e := example{config: base + key + "=${env:V}\n"}
			if _, findings := e.convert(t); strings.Contains(findings.String(), shape) {
				addOnce(&refused, key)
			} else if !findings.Refused() {
				t.Run(key, e.check)
			}
		}
	}
	assert.ElementsMatch(t, []string{"connector.class", "key.converter", "value.converter", "header.converter", "transforms", "predicates", "transforms.x.type",
		"transforms.x.predicate", "kafka.default.deserialization.exception.handler", "kafka.deserialization.exception.handler"}, refused)
}

func FuzzConvert(f *testing.F) {
	for _, seed := range []string{
		emsWith("obfuscation.fields=a,b.value.c\nexplode.mode=LIST") + avro, streams + "rules.type=local\nrules.local=[]",
		ably + oneTransform("RegexRouter", "regex=a\nreplacement=${env:A}") + override + "sasl.jaas.config=" + plainJAAS,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, config string) {
		file, err := configfile.Read([]byte(config), configfile.Options{})
		if err != nil {
			return
		}
		text, findings := Convert(Request{Config: file})
		require.Equal(t, findings.Refused(), text == "")
		if text != "" {
			require.Empty(t, lint(t, text), text)
		}
	})
}
