package convert

import (
	"net/url"
)

// mysqlStores translates the Java stores in a URL for MySQL's driver or MariaDB's. A DSN
// has no place for them, so they take the output's own TLS. mode is the DSN's.
func (u jdbcURL) mysqlStores(mode string) []node {
	parameter := func(names ...string) setting {
		found := u.with("")
		for _, name := range names {
			if encoded := u.take(name); encoded != "" {
				found = u.with(unescapeParameter(encoded))
				found.key = "the " + name + " of " + u.key // so that each secret gets its own variable
			}
		}
		return found
	}
	trust, keys := parameter("trustcertificatekeystoreurl", "truststore").filePath(), parameter("clientcertificatekeystoreurl", "keystore").filePath()
	trustPassword, keysPassword := parameter("trustcertificatekeystorepassword", "truststorepassword"), parameter("clientcertificatekeystorepassword", "keystorepassword")
	keyPassword := parameter("keypassword")
	parameter("trustcertificatekeystoretype", "truststoretype", "clientcertificatekeystoretype", "keystoretype") // the file shows its type
	if mode == "false" || !trust.present() && !keys.present() {
		return nil
	}
	if mode == "true" {
		u.c.report.check("nekton checks the database's host name against its certificate, even under VERIFY_CA.")
	}
	fields := []node{section("tls", enabled("enabled", true), enabled("skip_cert_verify", mode != "true"))}
	// For a store that is absent, they would report the whole URL as having no effect.
	if trust.present() {
		fields = append(fields, trustStore(trust, trustPassword, "SQL"))
	}
	if keys.present() {
		fields = append(fields, keyStore(keys, keysPassword, keyPassword, "SQL"))
	}
	return fields
}

func unescapeParameter(encoded string) string {
	if value, err := url.QueryUnescape(encoded); err == nil {
		return value
	}
	return encoded
}
