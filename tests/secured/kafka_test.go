//go:build integration

package secured

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
	"github.com/nekton/nekton/tests/internal/kdctest"
)

const (
	keyPassword = "key-secret"
	// shortLife is how long the tickets last that must expire during a test.
	shortLife = "6 seconds"
)

// site is a broker that demands a client certificate and Kerberos, and has every
// connection authenticate again every two seconds.
type site struct {
	*kafkatest.Cluster
	t       *testing.T
	kdc     *kdctest.KDC
	address string
	stores  java.Stores
	name    string // of this subtest's principal, topics and group
}

func TestIntegrationKerberosAndKafka(t *testing.T) {
	harness.Binary(t)
	kdc, stores := kdctest.Start(t), java.NewStores(t, "site", keyPassword)
	const listener = "listener.name.sasl_ssl."
	// The broker advertises 127.0.0.1, so its principal is found by the address's name.
	k := kafkatest.StartRealWith(t, []string{"-Djava.security.krb5.conf=" + kdc.Config},
		"ssl.keystore.location="+stores.Keys, "ssl.keystore.password="+java.StorePassword, "ssl.key.password="+keyPassword,
		"ssl.truststore.location="+stores.Trust, "ssl.truststore.password="+java.StorePassword, listener+"ssl.client.auth=required",
		"sasl.enabled.mechanisms=GSSAPI", "sasl.kerberos.service.name=kafka", "sasl.kerberos.principal.to.local.rules=RULE:[1:$1],RULE:[2:$1]",
		"connections.max.reauth.ms=2000", listener+"gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required "+
			fmt.Sprintf(`isInitiator=false useKeyTab=true storeKey=true keyTab="%s" principal="kafka/localhost";`, kdc.AddServer("kafka/localhost")))
	run := func(name string, test func(site)) {
		t.Run(name, func(t *testing.T) {
			s := site{Cluster: k.For(t), t: t, kdc: kdc.For(t), address: k.SecureAddress, stores: stores, name: name}
			for _, suffix := range []string{"", ".copy", ".dead"} {
				s.CreateTopic(name+suffix, 1)
			}
			test(s)
		})
	}
	run("commands", testCommands)
	run("logins", testLogins)
	run("mistakes", testMistakes)
	run("converted", testConverted)
	run("worker", testWorker)
	run("shared", testSharedLogin)
	run("cache", testCacheIsRenewed)
	run("upheaval", func(s site) { testUpheaval(s, kdc) })
}

// connection returns the fields that reach the broker, given those of "kerberos".
func (s site) connection(kerberos string) string {
	if !strings.Contains(kerberos, "config_file") {
		kerberos += ", config_file: " + s.kdc.Config
	}
	return fmt.Sprintf("seed_brokers: [%q], tls: {enabled: true}, trust_store: {path: %s, password: %s}, key_store: {path: %s, password: %[3]s, key_password: %[5]s}, "+
		"sasl: {mechanism: GSSAPI, kerberos: {%s}}", s.address, s.stores.Trust, java.StorePassword, s.stores.Keys, keyPassword, kerberos)
}

// copying is a pipeline that copies JSON, and makes dead letters of the rest.
func (s site) copying(kerberos string) string {
	return fmt.Sprintf(`input: {kafka: {topics: [%s], consumer_group: %[1]s, on_error: dead_letter, dead_letter_topic: %[1]s.dead, %s}}
pipeline: {processors: [{mapping: root = this}]}
output: {kafka: {topic: %[1]s.copy, %[2]s}}
`, s.name, s.connection(kerberos))
}

func (s site) nekton(pipeline string, status int, args ...string) string {
	s.t.Helper()
	p := harness.Run(s.t, nil, append(args, harness.WriteFile(s.t, "pipeline.yaml", pipeline))...)
	assert.Equal(s.t, status, p.Wait(), p.Output())
	assert.NotContains(s.t, p.Output(), "-secret")
	return p.Output()
}

func testCommands(s site) {
	pipeline := s.copying("keytab: " + s.kdc.Add(s.name))
	s.ProduceValues(s.name, `"first"`, "not JSON", `"third"`)
	assert.Contains(s.t, s.nekton(pipeline, 0, "offsets", "peek"), "first")

	p := harness.PipelineYAML(s.t, pipeline)
	assert.Equal(s.t, []string{"first", "third"}, kafkatest.Values(s.WaitForRecords(s.name+".copy", 2)))
	assert.Equal(s.t, []string{"not JSON"}, kafkatest.Values(s.WaitForRecords(s.name+".dead", 1)))
	require.Zero(s.t, p.Stop())
	assert.Equal(s.t, 3, s.Committed(s.name, s.name))

	assert.Contains(s.t, s.nekton(pipeline, 0, "offsets"), s.name)
	s.ProduceValues(s.name, "4")
	assert.Equal(s.t, 2, strings.Count(s.nekton(pipeline, 0, "check"), "authenticated as commands@"+kdctest.Realm+", with Kerberos"))
}

func testLogins(s site) {
	keytab := s.kdc.Add(s.name)
	host, err := os.Hostname()
	require.NoError(s.t, err)
	own := "mover/" + strings.ToLower(host)
	only := func(encryption string) string {
		return "keytab: " + keytab + ", config_file: " + s.kdc.ConfigWith("permitted_enctypes = "+encryption)
	}
	for kerberos, principal := range map[string]string{
		only("aes128-cts"): s.name, only("aes256-sha2"): s.name, only("aes128-sha2"): s.name, only("rc4-hmac"): s.name,
		"keytab: " + keytab + ", service_name: kafka/localhost@" + kdctest.Realm: s.name,
		"keytab: " + keytab + ", config_file: " + s.kdc.Replica(s.t, 0).Config:   s.name,
		"credential_cache: 'FILE:" + s.kdc.Kinit(s.name, keytab) + "'":           s.name,
		"keytab: " + s.kdc.Add("casual", "-requires_preauth"):                    "casual",
		"principal: mover/_HOST, keytab: " + s.kdc.Add(own):                      own,
		"principal: visitor, keytab: " + s.kdc.Add("visitor@"+kdctest.UserRealm): "visitor@" + kdctest.UserRealm,
	} {
		assert.Contains(s.t, s.nekton(s.copying(kerberos), 0, "check"), "authenticated as "+principal, kerberos)
	}
}

func testMistakes(s site) {
	stale, staleCasual, gone, locked := s.kdc.Add(s.name), s.kdc.Add("careless", "-requires_preauth"), s.kdc.Add("gone"), s.kdc.Add("locked", "-allow_tix")
	current, casual := s.kdc.Rekey(s.name), s.kdc.Rekey("careless")
	s.kdc.Admin("gone", "delprinc")
	s.kdc.AddServer("other/localhost")
	ahead := ", config_file: " + s.kdc.Replica(s.t, 3600).Config
	for kerberos, cause := range map[string]string{
		"keytab: " + stale:       "the keytab has the wrong key",
		"keytab: " + staleCasual: "the keytab has the wrong key",
		"keytab: " + gone:        "the KDC does not know this principal",
		"keytab: " + locked:      "disabled, locked out or expired",

		"keytab: " + current + ahead: "clock skew",
		"keytab: " + casual + ahead:  "behind the KDC's",

		"principal: typo, keytab: " + current:      "has no key for the principal typo, but for [mistakes@",
		"service_name: typo, keytab: " + current:   "tried typo/127.0.0.1@" + kdctest.Realm + ", typo/localhost@",
		"service_name: other, keytab: " + current:  "the server refuses the ticket of mistakes@",
		"credential_cache: " + current + ".absent": "run kinit",
	} {
		p := harness.PipelineYAML(s.t, s.copying(kerberos))
		assert.Equal(s.t, 1, p.Wait(), kerberos)
		assert.Contains(s.t, p.Output(), cause)
	}

	assert.Contains(s.t, s.nekton(s.copying("keytab: "+stale), 1, "offsets"), "the keytab has the wrong key")

	right := s.copying("keytab: " + current)
	assert.Contains(s.t, s.nekton(strings.ReplaceAll(right, java.StorePassword, "wrong-secret"), 1, "check"), "the password is wrong")
	assert.Contains(s.t, s.nekton(strings.ReplaceAll(right, keyPassword, "wrong-secret"), 1, "check"), "the password for its key is wrong")
	anonymous := harness.PipelineYAML(s.t, strings.ReplaceAll(right, fmt.Sprintf("path: %s, password: %s, key_password: %s", s.stores.Keys, java.StorePassword, keyPassword), ""))
	assert.Equal(s.t, 1, anonymous.Wait())
	assert.Contains(s.t, anonymous.Output(), "wants a client certificate")
}

func testConverted(s site) {
	worker := harness.WriteFile(s.t, "worker.properties", fmt.Sprintf(`bootstrap.servers=%s
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
consumer.security.protocol=SASL_SSL
consumer.sasl.kerberos.service.name=kafka
consumer.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required \
    useKeyTab=true storeKey=true keyTab="%s" principal="converted@%s";
consumer.ssl.truststore.location=%s
consumer.ssl.truststore.password=%s
consumer.ssl.keystore.location=%s
consumer.ssl.keystore.password=%[5]s
consumer.ssl.key.password=%[7]s
`, s.address, s.kdc.Add(s.name), kdctest.Realm, s.stores.Trust, java.StorePassword, s.stores.Keys, keyPassword))
	connector := harness.WriteFile(s.t, "sink.properties", "name=converted\nconnector.class=Other\ntopics=converted\n")
	converted := harness.Run(s.t, nil, "convert", "--transforms-only", "--worker", worker, connector)
	require.Zero(s.t, converted.Wait())
	assert.NotContains(s.t, converted.Output(), "-secret")

	s.ProduceValues(s.name, "a record")
	input, _, _ := strings.Cut(converted.Stdout.String(), "\noutput:")
	harness.PipelineYAML(s.t, input+fmt.Sprintf("\noutput: {kafka: {seed_brokers: [%q], topic: converted.copy}}", s.Address), "KRB5_CONFIG="+s.kdc.Config,
		"KAFKA_TRUSTSTORE_PASSWORD="+java.StorePassword, "KAFKA_KEYSTORE_PASSWORD="+java.StorePassword, "KAFKA_KEY_PASSWORD="+keyPassword)
	assert.Equal(s.t, []string{"a record"}, kafkatest.Values(s.WaitForRecords("converted.copy", 1)))
}

func testSharedLogin(s site) {
	const streams = 10
	dir, connection := s.t.TempDir(), s.connection("keytab: "+s.kdc.Add(s.name))
	for i := range streams {
		pipeline := fmt.Sprintf("input: {kafka: {topics: [shared], consumer_group: g%d, %s}}\noutput: {kafka: {topic: shared.copy, %[2]s}}", i, connection)
		require.NoError(s.t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yaml")), []byte(pipeline), 0o600))
	}
	s.ProduceValues(s.name, "1")
	harness.Start(s.t, harness.Command(s.t, nil, "streams", "--set", "http.enabled=false", dir))
	s.WaitForRecords("shared.copy", streams)
	assert.Equal(s.t, 1, s.kdc.Issued("AS", s.name, "krbtgt"))
	assert.Equal(s.t, 1, s.kdc.Issued("TGS", s.name, "kafka"))
}

func testCacheIsRenewed(s site) {
	// The ticket must outlast the process's start, even on a busy machine.
	cache := s.kdc.Kinit(s.name, s.kdc.Add(s.name, "-maxrenewlife", "1 hour"), "-l", "12s", "-r", "1h")
	p := harness.PipelineYAML(s.t, s.copying("credential_cache: "+cache))
	harness.Until(s.t, "the cache's ticket has expired", func() bool { return s.kdc.Issued("TGS", s.name, "krbtgt") >= 2 })
	harness.Until(s.t, "a later one has been used", func() bool { return s.kdc.Issued("TGS", s.name, "kafka") >= 2 })
	s.ProduceValues(s.name, "1")
	s.WaitForRecords("cache.copy", 1)
	assert.Equal(s.t, 1, s.kdc.Issued("AS", s.name, "krbtgt"), "only kinit logs in")
	assert.Zero(s.t, p.Stop())
}

// testUpheaval keeps records coming while tickets expire, the KDC goes away for longer
// than they last, and the key changes before the keytab does.
func testUpheaval(s site, kdc *kdctest.KDC) {
	keytab := s.kdc.Add(s.name, "-maxlife", shortLife)
	var sent []string
	underLoadUntil := func(what string, done func() bool) {
		s.t.Helper()
		harness.Until(s.t, what, func() bool {
			sent = append(sent, strconv.Itoa(len(sent)))
			s.ProduceValues(s.name, sent[len(sent)-1])
			return done()
		})
	}
	catchUp := func() {
		s.t.Helper()
		goal := len(sent)
		underLoadUntil("the pipeline has caught up", func() bool { return s.Committed(s.name, s.name) > goal })
	}
	kdc.Stop()
	p := harness.PipelineYAML(s.t, s.copying("keytab: "+keytab))
	// A client's own failure, and not the early warning that a login cannot be refreshed.
	says := func(cause string) func() bool {
		failure := regexp.MustCompile("Kerberos: .*" + cause)
		before := len(failure.FindAllString(p.Output(), -1))
		return func() bool {
			require.True(s.t, p.Running())
			_, ready := p.Get("/ready")
			return len(failure.FindAllString(p.Output()+ready, -1)) > before
		}
	}
	p.WaitFor("no KDC of " + kdctest.Realm + " answers")
	kdc.Restart()
	underLoadUntil("tickets have been replaced", func() bool { return s.kdc.Issued("TGS", s.name, "kafka") >= 3 })
	catchUp()

	kdc.Stop()
	underLoadUntil("the outage shows", says("no KDC of"))
	kdc.Restart()
	catchUp()

	replacement := s.kdc.Rekey(s.name)
	underLoadUntil("the old key is refused", says("the keytab has the wrong key"))
	require.NoError(s.t, os.Rename(replacement, keytab))
	catchUp()

	s.WaitForGroup(s.name, s.name)
	assert.Zero(s.t, p.Stop())
	assert.Contains(s.t, p.Output(), "when the Kerberos ticket expires")
	copied := kafkatest.Values(s.Records("upheaval.copy"))
	s.t.Logf("%d records sent, %d copied", len(sent), len(copied))
	assert.Equal(s.t, slices.Sorted(slices.Values(sent)), slices.Compact(slices.Sorted(slices.Values(copied))))
}
