package convert

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/convert/configfile"
)

func TestKerberos(t *testing.T) {
	const module = "sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required "
	gssapi := func(lines, want string, report ...string) example {
		return example{config: ably + prefixed(override, "security.protocol=SASL_PLAINTEXT\n"+lines), report: report,
			want: map[string]string{"input.kafka.sasl": "{mechanism: GSSAPI, kerberos: {" + want + "}}"}}
	}
	checkAll(t, map[string]example{
		"a keytab": gssapi("sasl.mechanism=GSSAPI\nsasl.kerberos.service.name=broker\nsasl.kerberos.kinit.cmd=/bin/kinit\n"+
			module+`useKeyTab=true storeKey=true doNotPrompt=true debug=false keyTab="/etc/c.keytab" principal="c/h@R";`,
			"principal: c/h@R, keytab: /etc/c.keytab, service_name: broker", "KRB5_CONFIG", "renews its own tickets"),
		"Kafka's default mechanism": gssapi(module+"useTicketCache=true renewTGT=true;", "service_name: kafka", "sasl.mechanism is GSSAPI"),
		"a named cache":             gssapi(module+`useKeyTab=false keyTab="/k" useTicketCache=true ticketCache="/tmp/cc" serviceName="k";`, "credential_cache: /tmp/cc, service_name: k"),
		"both":                      gssapi(module+`useKeyTab=true keyTab="file:/k" useTicketCache=true ticketCache="/tmp/cc";`, "keytab: /k, service_name: kafka"),
		"the default keytab":        gssapi(module+`useKeyTab=true principal=c;`, "principal: c, keytab: '${KAFKA_KEYTAB}', service_name: kafka", "the default keytab"),
		"IBM's module": gssapi(`sasl.jaas.config=com.ibm.security.auth.module.Krb5LoginModule required credsType=both useKeytab="file:///k" principal=c;`,
			"principal: c, keytab: /k, service_name: kafka"),
		"references": gssapi(module+`useKeyTab=true keyTab="${env:KT}" principal="${file:/a:p}";`, "principal: '${KAFKA_PRINCIPAL}', keytab: '${KT}', service_name: kafka"),
		"the JVM's JAAS file": gssapi("sasl.kerberos.service.name=kafka",
			"principal: '${KAFKA_PRINCIPAL}', keytab: '${KAFKA_KEYTAB}', service_name: kafka", "the keyTab in the JVM's JAAS file"),
	})
}

func TestStores(t *testing.T) {
	const (
		stores = "ssl.truststore.location=/it's/t.jks\nssl.truststore.password=hunter2\n" +
			"ssl.keystore.type=PKCS12\nssl.keystore.location=/k.p12\nssl.keystore.password=hunter2\nssl.key.password=hunter2"
		jdbc = common + "connector.class=io.confluent.connect.jdbc.JdbcSinkConnector\ninsert.mode=upsert\npk.mode=record_value\npk.fields=id\nconnection.url="
	)
	ssl := func(lines string) string { return ably + prefixed(override, "security.protocol=SSL\n"+lines) }
	both := func(at, owner string) map[string]string {
		return map[string]string{
			at + ".trust_store": `{path: "/it's/t.jks", password: '${` + owner + `_TRUSTSTORE_PASSWORD}'}`,
			at + ".key_store":   `{path: /k.p12, password: '${` + owner + `_KEYSTORE_PASSWORD}', key_password: '${` + owner + `_KEY_PASSWORD}'}`,
		}
	}
	checkAll(t, map[string]example{
		"for Kafka":        {config: ssl(stores), want: both("input.kafka", "KAFKA")},
		"for the registry": {config: ems + avro + prefixed("value.converter.schema.registry.", stores), want: both(decoded+".registry", "REGISTRY")},
		"for MariaDB": {config: jdbc + "jdbc:mariadb://h/d?sslMode=verify-full&trustStore=/it%27s/t.jks&trustStorePassword=hunter2&keyStore=/k.p12&keyStorePassword=hunter2&keyPassword=hunter2",
			want: both("output.sql_upsert", "SQL")},
		"for MySQL": {config: jdbc + "jdbc:mysql://h/d?sslMode=REQUIRED&clientCertificateKeyStoreUrl=file:///k.jks&clientCertificateKeyStoreType=JKS",
			want: map[string]string{"output.sql_upsert.tls": "{enabled: true, skip_cert_verify: true}", "output.sql_upsert.key_store": "{path: /k.jks}"}},
		"by reference": {config: ssl("ssl.truststore.location=${env:STORE}"), want: map[string]string{"input.kafka.trust_store": "{path: '${STORE}'}", "input.kafka.tls": "{enabled: true}"}},
		"passwords alone": {config: ssl("ssl.truststore.password=hunter2\nssl.key.password=hunter2"), report: []string{"there is no trust store", "there is no key store"},
			want: map[string]string{"input.kafka.trust_store": "~", "input.kafka.key_store": "~"}},
	})
}

func TestAURLWithOneStoreStillCounts(t *testing.T) {
	_, report := Convert(Request{Config: configfile.FromMap(map[string]string{
		"connector.class": confluentJDBCClass, "topics": "t", "connection.url": "jdbc:mariadb://h/d?sslMode=verify-full&trustStore=/t.jks",
	})})
	assert.True(t, report.Uses("connection.url"), "%v", report)
}
