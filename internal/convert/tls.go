package convert

import (
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// tls translates a Java client's ssl.* keys, except the one for checking host names. The
// fields go within "tls", and the stores beside it.
func (c *conversion) tls(config scope, owner string) (fields, stores []node, hostCheck setting) {
	trust, keys := config.under("truststore."), config.under("keystore.")
	authorities := trust.get("certificates").certificates(owner + "_CA")
	file, isPEM := c.storeFile(trust, authorities.Present())
	fields = []node{field("root_cas", authorities)}
	if isPEM {
		fields = append(fields, field("root_cas_file", file.address(owner+"_CA_FILE")))
	} else {
		stores = append(stores, trustStore(file, trust.get("password"), owner))
	}

	key, chain, keyPassword := keys.get("key"), keys.get("certificate.chain"), config.get("key.password")
	inline := key.present() || chain.present()
	var identity []node
	switch file, isPEM = c.storeFile(keys, inline); {
	case inline:
		identity = []node{field("cert", chain.required().certificates(owner+"_CERT")), field("key", key.required().pemVariable(owner+"_KEY"))}
	case isPEM && file.present():
		path := file.address(owner + "_KEY_FILE")
		identity = []node{field("cert_file", path), field("key_file", path)}
	default:
		stores = append(stores, keyStore(file, keys.get("password"), keyPassword, owner))
	}
	if identity != nil {
		identity = append(identity, field("password", keyPassword.secret(owner+"_KEY_PASSWORD", wholeValue)))
		fields = append(fields, field("client_certs", yamlout.List(yamlout.Map(identity...))))
	}

	config.refuse("nekton cannot run a Java class for TLS", "engine.factory.class")
	config.ignore("nekton uses TLS 1.2 or later with Go's ciphers", "protocol", "enabled.protocols", "cipher.suites", "provider",
		"keymanager.algorithm", "trustmanager.algorithm", "secure.random.implementation", "client.auth")
	return fields, stores, config.get("endpoint.identification.algorithm")
}

func skipsHostCheck(algorithm setting) bool { return algorithm.given() && algorithm.is("", `""`) }

// storeFile returns a store's location, which is absent if its content is given inline.
func (c *conversion) storeFile(store scope, inline bool) (location setting, isPEM bool) {
	location, format := store.get("location").ignoreIf(inline, "the PEM text is used"), store.get("type")
	if format.hasReference() {
		c.report.check("%s comes from a variable, and must give JKS or PKCS12. For PEM, write that in.", format.key)
		format = format.with("")
	}
	if format.is("JCEKS") {
		format.refuse("nekton reads JKS, PKCS12 and PEM; convert the store with keytool -importkeystore -deststoretype PKCS12")
	}
	if isPEM = format.oneOf("JKS", "PKCS12", "PEM") == "PEM" || inline; isPEM {
		store.get("password").ignore("PEM has no password for the store")
	}
	return location, isPEM
}

func trustStore(path, password setting, owner string) node {
	password = password.ignoreIf(!path.present(), "there is no trust store")
	return section("trust_store", field("path", path.address(owner+"_TRUSTSTORE")), field("password", password.secret(owner+"_TRUSTSTORE_PASSWORD", wholeValue)))
}

func keyStore(path, password, keyPassword setting, owner string) node {
	const unused = "there is no key store"
	password, keyPassword = password.ignoreIf(!path.present(), unused), keyPassword.ignoreIf(!path.present(), unused)
	return section("key_store", field("path", path.address(owner+"_KEYSTORE")),
		field("password", password.secret(owner+"_KEYSTORE_PASSWORD", wholeValue)),
		field("key_password", keyPassword.secret(owner+"_KEY_PASSWORD", wholeValue)))
}

var certificateBlock = regexp.MustCompile(`-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----`)

// certificates restores the line breaks of inline PEM, which Java does not need and Go
// does.
func (s setting) certificates(variable string) node {
	if !s.present() || s.hasReference() {
		return s.pemVariable(variable)
	}
	var text []byte
	for _, block := range certificateBlock.FindAllStringSubmatch(s.value, -1) {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(block[1]), ""))
		if err != nil {
			text = nil
			break
		}
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	if text == nil {
		s.refuse("expected certificates as PEM")
	}
	return s.own(yamlout.String(strings.TrimSpace(string(text))))
}

func (s setting) pemVariable(name string) node {
	if !s.present() || s.c.request.Resolved {
		return s.text()
	}
	return s.own(yamlout.Escaped(s.c.variables.holding("PEM"+s.key, name, s.meaning("the PEM text of")+", with its line breaks")))
}

// filePath turns a file: URL into a path.
func (s setting) filePath() setting {
	if path, isURL := strings.CutPrefix(s.value, "file:"); isURL {
		return s.with(strings.TrimPrefix(path, "//"))
	}
	return s
}
