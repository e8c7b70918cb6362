// Package kafka reads the settings that reach a Kafka cluster, and explains
// why one cannot be reached.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

// RequestTimeout bounds a request that should be answered at once.
const RequestTimeout = 5 * time.Second

// LargestResponse bounds one answer from a broker, and so one record.
const LargestResponse = 512 << 20

// BrokersField comes first in a component's spec.
func BrokersField() *service.ConfigField {
	return service.NewStringListField("seed_brokers").
		Description("Brokers to ask for the rest of the cluster. An item may hold several, separated by commas.").
		Example([]string{"localhost:9092"})
}

// SecurityFields come last.
func SecurityFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringField("client_id").Description("The name that brokers log and apply quotas to.").Default("nekton").Advanced(),
		service.NewTLSToggledField("tls"),
		plugin.TrustStoreField("tls"),
		plugin.KeyStoreField("tls"),
		service.NewBoolField("tls_skip_host_check").
			Description("Accept a broker's certificate for any host name, as Java does with an empty `ssl.endpoint.identification.algorithm`. It must still come from a trusted authority.").
			Default(false).Advanced(),
		saslField(),
	}
}

// Cluster makes clients for one cluster.
type Cluster struct {
	seeds    []string
	dial     dialFunc
	options  []kgo.Opt
	security security
}

// Read reads BrokersField and SecurityFields.
func Read(c plugin.Config) Cluster {
	var seeds []string
	for _, seed := range c.Names("seed_brokers") {
		if _, address, ok := strings.Cut(seed, "://"); ok { // as in PLAINTEXT://host:9092
			seed = address
		}
		seeds = append(seeds, seed)
	}
	if len(seeds) == 0 {
		c.Failf("seed_brokers", "name at least one broker")
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(seeds...),
		kgo.ClientID(c.String("client_id")),
		kgo.DisableClientMetrics(),
		kgo.BrokerMaxReadBytes(LargestResponse),
		// Find a new leader within a moment, and new partitions and topics soon.
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.MetadataMaxAge(30 * time.Second),
	}
	c.Check("seed_brokers", kgo.ValidateOpts(options...))
	dial := (&net.Dialer{Timeout: dialTimeout}).DialContext
	s := security{tls: c.TLS("tls"), sasl: readSASL(c.In("sasl")), username: strings.TrimSpace(c.In("sasl").String("username"))}
	if s.tls != nil {
		s.tls.SkipHostCheck = c.Bool("tls_skip_host_check")
		dial = tlsDialer(s.tls)
	}
	if s.sasl != nil {
		options = append(options, kgo.SASL(s.sasl))
	}
	return Cluster{seeds: seeds, dial: dial, options: options, security: s}
}

// Client is a franz-go client that remembers why it last failed to connect,
// which franz-go retries in silence.
type Client struct {
	*kgo.Client
	seeds []string
	watch *connectWatch
	lease *atomic.Pointer[record.Lease]
}

// NewClient returns a client that has not connected yet.
func (c Cluster) NewClient(extra ...kgo.Opt) (*Client, error) {
	watch, lease := &connectWatch{security: c.security}, new(atomic.Pointer[record.Lease])
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return record.LeasedConn{Conn: conn, Lease: lease.Load}, nil
	}
	client, err := kgo.NewClient(slices.Concat(c.options, extra, []kgo.Opt{kgo.Dialer(throughProxies(dial)), kgo.WithHooks(watch)})...)
	if err != nil {
		return nil, fault.Fatal(err)
	}
	return &Client{Client: client, seeds: c.seeds, watch: watch, lease: lease}, nil
}

// HoldTo makes the client send nothing once a lease has lapsed. It may be nil.
func (c *Client) HoldTo(lease *record.Lease) { c.lease.Store(lease) }

// Reach checks that a broker answers.
func (c *Client) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	if err := c.Ping(ctx); err != nil {
		return c.Explain(err)
	}
	return nil
}

// Explain types a request's error and adds the cause that lies behind it.
func (c *Client) Explain(err error) error {
	if _, fromBroker := errors.AsType[*kerr.Error](err); fromBroker {
		return Classify(c.watch.explainRefusal(err))
	}
	if last := c.watch.last.Load(); last != nil {
		err = *last
	}
	return Classify(fmt.Errorf("cannot reach Kafka through %s: %w", strings.Join(c.seeds, ", "), err))
}

// Classify marks refused credentials, TLS handshakes and permissions as fatal,
// and all else as transient.
func Classify(err error) error {
	if fault.KindOf(err) == fault.KindFatal {
		return fault.Fatal(err)
	}
	kafkaErr, _ := errors.AsType[*kerr.Error](err)
	switch kafkaErr {
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState:
		return fault.Fatal(fmt.Errorf("authentication failed; check the sasl mechanism and its credentials: %w", err))
	case kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed,
		kerr.InvalidTopicException, kerr.InvalidGroupID, kerr.InvalidSessionTimeout, kerr.FencedInstanceID,
		kerr.UnsupportedCompressionType, kerr.UnsupportedForMessageFormat:
		return fault.Fatal(err)
	}
	return fault.Connection(err, tlsFields)
}

type connectWatch struct {
	security
	last atomic.Pointer[error]
	// refusal is what the last ticket that a broker turned down means.
	refusal atomic.Pointer[error]
}

func (w *connectWatch) explainRefusal(err error) error {
	if refusal := w.refusal.Load(); refusal != nil && errors.Is(err, kerr.SaslAuthenticationFailed) {
		return *refusal
	}
	return err
}

func (w *connectWatch) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if g, ok := w.sasl.(gssapi); ok && errors.Is(err, kerr.SaslAuthenticationFailed) { // franz-go does not tell the mechanism
		err = g.refused(broker.Host)
		w.refusal.Store(&err)
	}
	if err == nil {
		w.last.Store(nil)
	} else if !errors.Is(err, context.Canceled) {
		w.last.Store(&err)
	}
}
