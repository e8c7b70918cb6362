package convert

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichValuesHoldASecret(t *testing.T) {
	const jaas = `consumer.override.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password=`
	for want, settings := range map[bool][]string{
		true: {
			"connect.ems.authorization.key=AppKey abc", "connect.ems.obfuscation.sha512.salt=abc", "connect.ems.proxy.auth.password=abc", "client.key=a.b:c",
			"connection.password=a${file:/a:b}", "connection.password=abc:", "connection.password=true", "connection.password=${NOT_CLOSED",
			"connection.url=https://u:/abc@h", "connection.password=${abc}", "connection.password=abc:${file:/a:b}",
			"connection.url=jdbc:postgresql://h/d?user=u&password=abc", "connection.url=jdbc:mysql://u:abc@h/d", "connection.url=jdbc:mysql://u:a?b#c@h/d",
			"value.converter.basic.auth.user.info=u:abc", "value.converter.schema.registry.url=https://u:abc@h", "value.converter.bearer.auth.token=abc",
			"value.converter.bearer.auth.client.secret=abc", "consumer.override.ssl.keystore.key=-----BEGIN", "connect.ems.endpoint=https://h/p?apikey=abc",
			jaas + `"abc";`, jaas + `" abc";`, jaas + `"&abc";`, jaas + `/* a */ "abc";`,
		},
		false: {
			"connect.ems.authorization.key=AppKey ${file:/a:b}", "connection.password=${creds:/a:b}", "connection.password=${A_B}", "connection.password=",
			"connect.ems.obfuscation.sha512.random.salt=true", "connect.ems.data.primary.key=id", "key.converter=a.B", "pk.fields=token", "topics=passwords",
			"connection.url=jdbc:postgresql://h:5432/d?password=${file:/a:b}&ssl=true", "value.converter.basic.auth.user.info=u:${dir:/a:b}",
			"value.converter.basic.auth.credentials.source=USER_INFO", "consumer.override.sasl.oauthbearer.token.endpoint.url=https://h/token",
			jaas + `"${file:/a:b}";`, `sasl.jaas.config=Krb5LoginModule required useKeyTab=true keyTab="/a" principal="u@R";`,
		},
	} {
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			assert.Equal(t, want, HoldsSecret(key, value), setting)
		}
	}
}
