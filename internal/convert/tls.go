package convert

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// tls translates a Java client's ssl.* keys, except the one for checking host names.
func (c *conversion) tls(config scope, owner string) (fields []node, hostCheck setting) {
	trust, keys := config.under("truststore."), config.under("keystore.")
	authorities := trust.get("certificates").certificates(owner + "_CA")
	authoritiesFile := c.storeAsPEM(trust, owner+"_CA_FILE", "-ca.pem", exportTrustStore)
	fields = []node{field("root_cas", authorities), field("root_cas_file", onlyIf(!authorities.Present(), authoritiesFile))}

	file, key, chain := c.storeAsPEM(keys, owner+"_KEY_FILE", "-client.pem", exportKeyStore), keys.get("key"), keys.get("certificate.chain")
	identity := []node{field("cert_file", file), field("key_file", file)}
	if key.present() || chain.present() {
		identity = []node{field("cert", chain.required().certificates(owner+"_CERT")), field("key", key.required().pemVariable(owner+"_KEY"))}
	}
	isPEM := key.present() || file.Present() && keys.get("type").is("PEM")
	password := config.get("key.password").ignoreIf(!isPEM, "the export asks for it, and writes the key without one")
	identity = append(identity, field("password", password.secret(owner+"_KEY_PASSWORD", wholeValue)))
	fields = append(fields, field("client_certs", yamlout.List(yamlout.Map(identity...))))

	config.refuse("nekton cannot run a Java class for TLS", "engine.factory.class")
	config.ignore("nekton uses TLS 1.2 or later with Go's ciphers", "protocol", "enabled.protocols", "cipher.suites", "provider",
		"keymanager.algorithm", "trustmanager.algorithm", "secure.random.implementation", "client.auth")
	return fields, config.get("endpoint.identification.algorithm")
}

func skipsHostCheck(algorithm setting) bool { return algorithm.given() && algorithm.is("", `""`) }

// storeAsPEM returns the path of a PEM file with a store's content, and reports
// the commands that write it.
func (c *conversion) storeAsPEM(store scope, variable, suffix string, export func(store, kind, pem string) []string) node {
	location, format := store.get("location"), store.get("type")
	if format.hasReference() {
		c.report.check("%s comes from a variable. If it gives PEM, export nothing, and use %s as it is.", format.key, location.key)
		format = format.with("")
	}
	kind := format.oneOf("JKS", "PKCS12", "PEM", "JCEKS")
	store.get("password").ignore("the export asks for it, and PEM files have none")
	if !location.present() || kind == "PEM" {
		return location.address(variable)
	}
	if kind != "JCEKS" {
		kind = "" // keytool detects JKS or PKCS#12, as Java does when the type is wrong
	}
	from, to := shellQuote(location.value), strings.TrimSuffix(location.value, path.Ext(location.value))+suffix
	file := location.own(yamlout.String(to))
	if to = shellQuote(to); location.hasReference() {
		unknown := c.variables.holding(suffix+location.key, variable, "the path of the PEM file to which you export the STORE that "+location.key+" names")
		from, to, file = "STORE", `"$`+unknown.Variable+`"`, location.own(yamlout.Text(unknown))
	}
	for _, command := range export(from, kind, to) {
		addOnce(&c.report.commands, command)
	}
	return file
}

func exportTrustStore(store, kind, pem string) []string {
	return []string{fmt.Sprintf("keytool -list -rfc -keystore %s%s > %s", store, option("-storetype", kind), pem)}
}

// exportKeyStore goes through a fresh PKCS#12 file, since OpenSSL 3 cannot read
// the ciphers of an old one.
func exportKeyStore(store, kind, pem string) []string {
	return []string{
		fmt.Sprintf("keytool -importkeystore -srckeystore %s%s -destkeystore %s.p12 -deststoretype PKCS12", store, option("-srcstoretype", kind), pem),
		fmt.Sprintf("(umask 077 && openssl pkcs12 -in %s.p12 -nodes -out %[1]s && rm %[1]s.p12)", pem),
	}
}

func option(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + " " + value
}

var shellSafe = regexp.MustCompile(`^[\w/.][\w/.-]*$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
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
	if !s.present() {
		return s.own(node{})
	}
	return s.own(yamlout.Escaped(s.c.variables.holding("PEM"+s.key, name, s.meaning("the PEM text of")+", with its line breaks")))
}
