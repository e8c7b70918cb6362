//go:build integration

package hbase

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kdctest"
)

const (
	serverPrincipal = "hbase/_HOST@" + kdctest.Realm
	keyPassword     = "key-secret"
)

// kerberosSettings are those that servers and Java's clients share.
var kerberosSettings = []string{
	"hadoop.security.authentication=kerberos", "hbase.security.authentication=kerberos",
	"hbase.master.kerberos.principal=" + serverPrincipal, "hbase.regionserver.kerberos.principal=" + serverPrincipal,
}

// securedCluster demands Kerberos, and offers every protection. It uses SASL for
// ZooKeeper too, and so hides all but the znodes that clients need.
type securedCluster struct {
	cluster
	kdc *kdctest.KDC
}

func startSecuredCluster(t testing.TB, options []string, settings ...string) securedCluster {
	kdc := kdctest.Start(t)
	keytab := kdc.AddServer("hbase/localhost")
	const login = "%s { com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab=%q principal=%q; };\n"
	jaas := harness.WriteFile(t, "jaas.conf",
		fmt.Sprintf(login+login, "Server", kdc.AddServer("zookeeper/localhost"), "zookeeper/localhost", "Client", keytab, "hbase/localhost"))
	options = append(slices.Clip(options), "-Djava.security.krb5.conf="+kdc.Config, "-Djava.security.auth.login.config="+jaas,
		"-Dzookeeper.authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider", "-Dzookeeper.server.principal=zookeeper/localhost",
		"-Dzookeeper.kerberos.removeHostFromPrincipal=true", "-Dzookeeper.kerberos.removeRealmFromPrincipal=true")
	return securedCluster{kdc: kdc, cluster: startCluster(t, options, slices.Concat(kerberosSettings, settings, []string{
		"hbase.master.keytab.file=" + keytab, "hbase.regionserver.keytab.file=" + keytab, "hbase.rpc.protection=authentication,integrity,privacy",
	})...)}
}

func (c securedCluster) kerberos(fields string) string {
	return fmt.Sprintf("kerberos: {config_file: %s, %s}", c.kdc.Config, fields)
}

// check returns what "nekton check" says of an output.
func (c securedCluster) check(fields string, status int) string {
	c.t.Helper()
	p := harness.Run(c.t, nil, "check", harness.WriteFile(c.t, "p.yaml", "input: {generate: {mapping: root = 1}}\noutput: {hbase: {max_in_flight: 1, "+fields+"}}"))
	assert.Equal(c.t, status, p.Wait(), p.Output())
	return p.Output()
}

func TestIntegrationSecuredHBase(t *testing.T) {
	const accessController = "org.apache.hadoop.hbase.security.access.AccessController"
	harness.Binary(t)
	stores := java.NewStores(t, "site", keyPassword)
	// ZooKeeper has no setting for a key's own password.
	java.Keytool(t, stores.Keys, "-keypasswd", "-alias", "site", "-keypass", keyPassword, "-new", java.StorePassword)
	shared := startSecuredCluster(t, []string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-Dzookeeper.authProvider.x509=org.apache.zookeeper.server.auth.X509AuthenticationProvider",
		"-Dzookeeper.ssl.keyStore.location=" + stores.Keys, "-Dzookeeper.ssl.keyStore.password=" + java.StorePassword,
		"-Dzookeeper.ssl.trustStore.location=" + stores.Trust, "-Dzookeeper.ssl.trustStore.password=" + java.StorePassword},
		"hbase.security.authorization=true", "hbase.coprocessor.master.classes="+accessController, "hbase.coprocessor.region.classes="+accessController,
		"hadoop.security.auth_to_local=DEFAULT", "hbase.server.netty.tls.enabled=true", "hbase.rpc.tls.enabledProtocols=TLSv1.3",
		"hbase.rpc.tls.keystore.location="+stores.Keys, "hbase.rpc.tls.keystore.password="+java.StorePassword,
		"hbase.rpc.tls.truststore.location="+stores.Trust, "hbase.rpc.tls.truststore.password="+java.StorePassword)
	shared.do("grant", "hbase:acl", "mover", "RWCA")
	keytab := "keytab: " + shared.kdc.Add("mover")
	run := func(name string, test func(*testing.T, securedCluster)) {
		t.Run(name, func(t *testing.T) {
			c := securedCluster{shared.cluster, shared.kdc.For(t)}
			c.t = t
			test(t, c)
		})
	}
	run("protections", func(t *testing.T, c securedCluster) { testProtections(t, c, keytab) })
	run("discovery", func(t *testing.T, c securedCluster) { testSecuredDiscovery(t, c, keytab) })
	run("stores", func(t *testing.T, c securedCluster) { testStores(t, c, keytab, stores) })
	run("refusals", func(_ *testing.T, c securedCluster) { testRefusals(c, keytab) })
	run("expiry", func(t *testing.T, c securedCluster) { testExpiry(t, c, shared.kdc) })
}

func siteFile(t testing.TB, settings ...string) string {
	var properties strings.Builder
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&properties, "<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return harness.WriteFile(t, "hbase-site.xml", "<configuration>\n"+properties.String()+"</configuration>\n")
}

// testProtections sends rows that each take several tokens, from several goroutines.
func testProtections(t *testing.T, c securedCluster, keytab string) {
	host, port, _ := strings.Cut(c.zooKeeper, ":")
	for _, protection := range []string{"authentication", "integrity", "privacy"} {
		fields := c.kerberos(keytab) + ", site_file: " + siteFile(t, append(kerberosSettings,
			"hbase.zookeeper.quorum="+host, "hbase.zookeeper.property.clientPort="+port, "hbase.rpc.protection="+protection)...)
		assert.Contains(t, c.check(fields, 0), "authenticated as mover@"+kdctest.Realm+", with Kerberos and the protection "+protection)

		output, want := outputWith(t, fields), rows{}
		var writers sync.WaitGroup
		for i := range 20 {
			key, value := fmt.Sprint(i), strings.Repeat(fmt.Sprint(i), 1+i*9_999)
			want[key] = map[string]string{"k": key, "v": value}
			writers.Go(func() {
				assert.NoError(t, output.Write(messages([]string{dml(protection, avro("k:string", "v:string"), "I", fmt.Sprintf(`{"k":%q,"v":%q}`, key, value), "k")})...)[0])
			})
		}
		writers.Wait()
		assert.True(t, assert.ObjectsAreEqual(want, c.scan(protection)), protection)
	}
}

func testSecuredDiscovery(t *testing.T, c securedCluster, keytab string) {
	session, _, err := zk.Connect([]string{c.zooKeeper}, harness.Patience, zk.WithLogInfo(false))
	require.NoError(t, err)
	defer session.Close()
	_, _, err = session.Get("/hbase/running")
	require.ErrorIs(t, err, zk.ErrNoAuth, "ZooKeeper must be secured for this test to mean anything")

	mustWrite(t, c.output(c.kerberos(keytab)), named("found", "zookeeper"))
	mustWrite(t, outputAt(t, strings.Replace(c.master, "localhost", "127.0.0.1", 1), c.kerberos(keytab)), named("found", "master"))
	// A region server is asked as a master is, but has its own principal.
	mustWrite(t, outputAt(t, c.do("regionServers")[0], c.kerberos(keytab+", master_principal: absent")), named("found", "server"))
	assert.Equal(t, namedRows("zookeeper", "master", "server"), c.scan("found"))
	assert.Contains(t, c.check(fmt.Sprintf("masters: [%q], %s", c.master, c.kerberos(keytab)), 0), "the protection privacy")
}

func testStores(t *testing.T, c securedCluster, keytab string, stores java.Stores) {
	trust := func(prefix string) string {
		return fmt.Sprintf(", %stls: {enabled: true}, %[1]strust_store: {path: %s, password: %s}", prefix, stores.Trust, java.StorePassword)
	}
	keys := func(prefix string) string {
		return fmt.Sprintf(", %skey_store: {path: %s, password: %s}", prefix, stores.Keys, java.StorePassword)
	}
	secure := fmt.Sprintf("zookeeper_quorum: [%q], %s", c.do("zookeeperWithTLS")[0], c.kerberos(keytab))
	both := secure + trust("zookeeper_") + keys("zookeeper_") + trust("") + keys("")
	require.Contains(t, c.check(both, 0), "authenticated as mover")
	mustWrite(t, outputWith(t, both), named("stores", "first"))
	assert.Equal(t, namedRows("first"), c.scan("stores"))

	for fields, cause := range map[string]string{
		secure: "zookeeper_tls.enabled",
		secure + ", zookeeper_tls: {enabled: true}":                   "cannot trust",
		secure + trust("zookeeper_"):                                  "wants a client certificate",
		secure + trust("zookeeper_") + keys("zookeeper_") + trust(""): "wants a client certificate",
	} {
		assert.Contains(t, c.check(fields, 1), cause)
	}
}

func testRefusals(c securedCluster, keytab string) {
	stale := c.kdc.Add("stale")
	c.kdc.Rekey("stale")
	c.kdc.AddServer("other/localhost")
	c.requireFatal("", named("found", "private"), "it demands Kerberos, so set kerberos.keytab")
	for fields, cause := range map[string]string{
		"keytab: " + stale:                                   "the keytab has the wrong key",
		keytab + ", service_name: typo":                      "does not know the server's principal (tried typo/localhost@",
		keytab + ", service_name: other":                     "the server refuses the ticket of mover@",
		"keytab: " + c.kdc.Add("guest"):                      "user guest@" + kdctest.Realm,
		"keytab: " + c.kdc.Add("visitor@"+kdctest.UserRealm): "auth_to_local",
	} {
		c.requireFatal(c.kerberos(fields), named("found", "private"), cause)
	}
}

// testExpiry writes while tickets expire, the KDC goes away and the keytab is replaced.
// A connection outlives its ticket, so the servers hang up to make the output show one.
func testExpiry(t *testing.T, c securedCluster, kdc *kdctest.KDC) {
	keytab := c.kdc.Add("brief", "-maxlife", "4 seconds")
	c.do("grant", "hbase:acl", "brief", "RWCA")
	output := c.output(c.kerberos("keytab: " + keytab))
	var names []string
	var written atomic.Int32
	var load sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	load.Go(func() {
		for plugin.Sleep(ctx, 10*time.Millisecond) {
			names = append(names, fmt.Sprint(len(names)))
			assert.NoError(t, output.Write(messages([]string{named("expiry", names[len(names)-1])})...)[0])
			written.Add(1)
		}
	})
	goesOn := func() {
		before := written.Load()
		harness.Until(t, "more is written", func() bool { return written.Load() > before+1 })
	}
	goesOn()
	logins := c.kdc.Issued("AS", "brief", "krbtgt")
	harness.Until(t, "the first tickets have expired", func() bool { return c.kdc.Issued("AS", "brief", "krbtgt") >= logins+3 })

	kdc.Stop()
	goesOn() // over the connections that are open
	replacement := c.kdc.Rekey("brief")
	harness.Until(t, "the outage holds a write up", func() bool {
		c.do("hangUp")
		return regexp.MustCompile("Retrying: .*no KDC of").MatchString(output.Log.String())
	})
	require.NoError(t, os.Rename(replacement, keytab))
	logins = c.kdc.Issued("AS", "brief", "krbtgt")
	kdc.Restart()
	goesOn()
	harness.Until(t, "the new keytab has been used", func() bool { return c.kdc.Issued("AS", "brief", "krbtgt") > logins })
	stop()
	load.Wait()
	assert.Equal(t, namedRows(names...), c.scan("expiry"))
}
