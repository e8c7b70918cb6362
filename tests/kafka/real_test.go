//go:build integration

package kafka

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func TestIntegrationKafka(t *testing.T) {
	id := harness.NewIdentity(t)
	const listener = "listener.name.sasl_ssl."
	k := kafkatest.StartReal(t, "ssl.keystore.type=PEM", "ssl.keystore.location="+id.File,
		"sasl.enabled.mechanisms=SCRAM-SHA-512,OAUTHBEARER",
		listener+"scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;",
		listener+`oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`)

	t.Run("a copy changes nothing", func(t *testing.T) { checkCopy(t, k.For(t)) })
	t.Run("a restart repeats nothing", func(t *testing.T) { checkRestart(t, k.For(t)) })
	t.Run("a record too large for the topic", func(t *testing.T) { checkRefusedByBroker(t, k.For(t)) })
	t.Run("a null key for a compacted topic", func(t *testing.T) { checkCompacted(t, k.For(t)) })
	t.Run("SASL over TLS", func(t *testing.T) { checkSASL(t, k.For(t), k.SecureAddress, id) })
	t.Run("a backlog behind a sink that is down", func(t *testing.T) { checkBacklog(t, k.For(t)) })
	t.Run("a group on Kafka 4's protocol", func(t *testing.T) { checkModernGroup(t, newScene(t, k.Cluster, "modern")) })
	t.Run("changes to topics and groups", func(t *testing.T) {
		for name, test := range onFakeAndReal {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, newScene(t, k.Cluster, name))
			})
		}
	})
}

func copyJob(brokers, from, to, input, output string) string {
	return fmt.Sprintf("input: {kafka: {seed_brokers: [%[1]q], topics: [%[2]s], consumer_group: %[2]s, %[4]s}}\n"+
		"output: {kafka: {seed_brokers: [%[1]q], topic: %[3]s, %[5]s}}\n", brokers, from, to, input, output)
}

func checkModernGroup(t *testing.T, s scene) {
	s.Client(kgo.ClientID("java"), kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.source), kgo.ServerSideBalancer())
	file := harness.WriteFile(t, "p.yaml", fmt.Sprintf("input: {kafka: {seed_brokers: [%q], topics: [%s], consumer_group: %s}}", s.Address, s.source, s.group))
	harness.Until(t, "offsets shows the owner", func() bool { return strings.Contains(harness.Run(t, nil, "offsets", file).Output(), "java@") })
	s.start("", "").WaitFor(`members that are not nekton's: [\"java@`)
}

func checkCompacted(t *testing.T, k *kafkatest.Cluster) {
	k.CreateTopic("unkeyed", 1)
	k.CreateTopic("compacted", 1, "cleanup.policy", "compact")
	k.Produce("unkeyed", kgo.KeyStringRecord("a", "0"), kgo.KeyStringRecord("b", "1"), kgo.StringRecord("2"), kgo.KeyStringRecord("c", "3"))
	p := harness.PipelineYAML(t, copyJob(k.Address, "unkeyed", "compacted", "", ""))
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Output(), "offset 2")
	assert.Equal(t, []string{"0", "1"}, kafkatest.Values(k.Records("compacted")))
	assert.Equal(t, 2, k.Committed("unkeyed", "unkeyed"))
}

func checkSASL(t *testing.T, k *kafkatest.Cluster, address string, id harness.Identity) {
	_, err := k.Admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "mover", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "right"}})
	require.NoError(t, err)
	k.CreateTopic("secured", 1)
	k.CreateTopic("secured.copy", 1)

	// Kafka's built-in validator accepts an unsigned token.
	encode := base64.RawURLEncoding.EncodeToString
	token := encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":"mover","exp":%d}`, time.Now().Add(time.Hour).Unix())) + "."
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			http.Error(w, "not "+password, http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer","expires_in":3600}`, token)
	}))
	defer issuer.Close()

	start := func(sasl string) *harness.Process {
		security := fmt.Sprintf("tls: {enabled: true, root_cas_file: %s}, sasl: {%s}", id.File, sasl)
		return harness.PipelineYAML(t, copyJob(address, "secured", "secured.copy", security, security))
	}
	scram, oauth := "mechanism: SCRAM-SHA-512, username: mover, password: ", "mechanism: OAUTHBEARER, username: mover, token_url: '"+issuer.URL+"', password: "
	for i, sasl := range []string{scram + "right", oauth + "right", "mechanism: OAUTHBEARER, token: " + token} {
		k.ProduceValues("secured", row(i))
		p := start(sasl)
		assert.Equal(t, series(row, i+1), kafkatest.Values(k.WaitForRecords("secured.copy", i+1)))
		require.Zero(t, p.Stop())
	}
	for sasl, cause := range map[string]string{scram + secret: "authentication failed", oauth + secret: "token_url answered 401"} {
		p := start(sasl)
		assert.Equal(t, 1, p.Wait())
		assert.Contains(t, p.Output(), cause)
		assert.NotContains(t, p.Output(), secret)
	}

	p := start("mechanism: none")
	p.WaitFor("SASL")
	p = harness.PipelineYAML(t, copyJob(address, "secured", "secured.copy", "", ""))
	p.WaitFor("TLS")
}

// The records compress a thousandfold, which is the hard case for the budget.
func checkBacklog(t *testing.T, k *kafkatest.Cluster) {
	const recordBytes, total, limit = 1000, 1 << 30, 300e6
	k.CreateTopic("backlog", 32)
	writer := k.Client(kgo.DefaultProduceTopic("backlog"), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	value := []byte(strings.Repeat("x", recordBytes))
	for range total / recordBytes {
		writer.Produce(t.Context(), &kgo.Record{Value: value}, nil)
	}
	require.NoError(t, writer.Flush(t.Context()))
	require.Equal(t, total/recordBytes, k.Count("backlog"))

	p := harness.PipelineYAML(t, copyJob(k.Address, "backlog", "absent", "", ""))
	harness.Until(t, "the sink has been retried many times", func() bool { return p.Metric("nekton_retries") > 100 })
	require.Positive(t, p.Metric("nekton_buffered_bytes"))
	t.Logf("peak resident memory: %.0f MB", p.PeakMemory()/1e6)
	assert.Less(t, p.PeakMemory(), limit)
}
