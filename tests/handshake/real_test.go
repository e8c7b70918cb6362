//go:build integration

package handshake

import (
	"encoding/pem"
	"testing"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestIntegrationKafkaRefusesAHandshake(t *testing.T) {
	id, stranger := harness.NewIdentity(t), harness.NewIdentity(t)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Certificate.Leaf.Raw}))
	k := kafkatest.StartReal(t, "ssl.keystore.type=PEM", "ssl.keystore.location="+id.File,
		"ssl.truststore.type=PEM", "ssl.truststore.location="+harness.WriteFile(t, "ca.pem", certificate),
		"sasl.enabled.mechanisms=SCRAM-SHA-512", "listener.name.sasl_ssl.ssl.client.auth=required",
		"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;")
	trust := "root_cas_file: " + id.File
	for _, pipeline := range []string{kafkaInput, kafkaOutput} {
		mustStop(t, start(t, pipeline, k.Address, trust), "does not speak TLS")
		mustStop(t, start(t, pipeline, k.SecureAddress, trust), "wants a client certificate")
		mustStop(t, start(t, pipeline, k.SecureAddress, trust+", client_certs: [{cert_file: "+stranger.File+", key_file: "+stranger.File+"}]"), "wants a client certificate")
	}
}
