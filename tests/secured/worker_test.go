//go:build integration

package secured

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kdctest"
	"github.com/nekton/nekton/tests/internal/workertest"
)

// testWorker takes a secured site's properties as they are, for its topics, its connector and its API.
func testWorker(s site) {
	plain, secure, sink := harness.FreeAddress(s.t), harness.FreeAddress(s.t), workertest.StartSink(s.t)
	properties := workertest.Properties(s.t, s.address, s.name, fmt.Sprintf(`listeners=http://%s,https://%s
security.protocol=SASL_SSL
sasl.kerberos.service.name=kafka
sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true keyTab="%s" principal="worker@%s";
ssl.truststore.location=%s
ssl.keystore.location=%s
ssl.truststore.password=%s
ssl.keystore.password=%[7]s
ssl.key.password=${env:KEY_PASSWORD}
config.providers=env
config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
`, plain, secure, s.kdc.Add(s.name), kdctest.Realm, s.stores.Trust, s.stores.Keys, java.StorePassword))
	env := []string{"KRB5_CONFIG=" + s.kdc.Config, "KEY_PASSWORD=" + keyPassword}
	worker := workertest.Of(s.t, harness.Start(s.t, harness.Command(s.t, env, "worker", properties)), plain).Await()
	worker.Create("c", sink.Connector(s.name, "t").With("errors.tolerance", "all", "errors.deadletterqueue.topic.name", s.name+".dead"))
	s.ProduceValues(s.name, "not JSON", `{"v":"arrived"}`)
	sink.Await(s.t, "t", "arrived")
	s.WaitForRecords(s.name+".dead", 1)
	s.WaitForGroup("connect-c", s.name)
	assert.Contains(s.t, worker.Expect(http.StatusOK, http.MethodGet, "/connectors/c/offsets", ""), `"kafka_offset":2`)

	certificate, err := os.ReadFile(s.stores.Certificate)
	require.NoError(s.t, err)
	roots := x509.NewCertPool()
	require.True(s.t, roots.AppendCertsFromPEM(certificate))
	conn, err := tls.Dial("tcp", secure, &tls.Config{RootCAs: roots})
	require.NoError(s.t, err)
	assert.NoError(s.t, conn.Close())
	assert.NotContains(s.t, worker.Output(), "-secret")
}
