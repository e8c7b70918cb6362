package worker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/client/keystore"
	"github.com/nekton/nekton/internal/client/tlsconfig"
)

const httpsPrefix = "listeners.https."

var clientAuth = map[string]tls.ClientAuthType{
	"": tls.NoClientCert, "none": tls.NoClientCert, "requested": tls.VerifyClientCertIfGiven, "required": tls.RequireAndVerifyClientCert,
}

// https is what a listener's TLS is made from.
type https struct {
	certFile, keyFile string
	properties        map[string]string
	prefix            string // of the ssl.* keys
}

func (h https) get(key string) string { return strings.TrimSpace(h.properties[h.prefix+"ssl."+key]) }

// serverTLS takes a renewed certificate for the next connection.
func serverTLS(c *cli.Context, properties map[string]string, log *slog.Logger) (*tls.Config, error) {
	h := https{certFile: c.String("tls-cert"), keyFile: cmp.Or(c.String("tls-key"), c.String("tls-cert")), properties: properties}
	for key := range properties {
		if strings.HasPrefix(key, httpsPrefix) { // as in Connect, one such key puts all the others out of use
			h.prefix = httpsPrefix
		}
	}
	source, err := tlsconfig.Watch([]string{h.certFile, h.keyFile, h.get("keystore.location"), h.get("truststore.location")}, h.load, func(err error) {
		if err != nil {
			log.Warn("The API keeps its certificate, since the new one cannot be used: " + err.Error())
		}
	})
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		ClientAuth:         source.Config().ClientAuth,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return source.Config(), nil },
	}, nil
}

func (h https) load() (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if config.Certificates, err = h.identities(); err != nil {
		return nil, err
	}
	var known bool
	switch config.ClientAuth, known = clientAuth[strings.ToLower(h.get("client.auth"))]; {
	case !known:
		return nil, fmt.Errorf("%sssl.client.auth must be none, requested or required", h.prefix)
	case config.ClientAuth == tls.NoClientCert:
		return config, nil
	}
	if config.ClientCAs, err = h.authorities(); err != nil {
		return nil, fmt.Errorf("%sssl.truststore.location, which client.auth needs: %w", h.prefix, err)
	}
	return config, nil
}

func (h https) identities() ([]tls.Certificate, error) {
	fromPEM := func(setting, certFile, keyFile string) ([]tls.Certificate, error) {
		identity, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setting, err)
		}
		return []tls.Certificate{identity}, nil
	}
	setting, path := h.prefix+"ssl.keystore.location", h.get("keystore.location")
	switch {
	case h.keyFile != "":
		return fromPEM("--tls-cert and --tls-key", h.certFile, h.keyFile)
	case path == "":
		return nil, fmt.Errorf("an https listener needs %sssl.keystore.location, or --tls-cert and --tls-key", httpsPrefix)
	case strings.EqualFold(h.get("keystore.type"), "PEM"):
		return fromPEM(setting, path, path)
	}
	data, err := os.ReadFile(path)
	var identities []tls.Certificate
	if err == nil {
		identities, err = keystore.Identities(data, h.get("keystore.password"), cmp.Or(h.get("key.password"), h.get("keystore.password")))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return identities, nil
}

func (h https) authorities() (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	data, err := os.ReadFile(h.get("truststore.location"))
	switch {
	case err != nil:
		return nil, err
	case !strings.EqualFold(h.get("truststore.type"), "PEM"):
		certificates, err := keystore.Trusted(data, h.get("truststore.password"))
		for _, certificate := range certificates {
			pool.AddCert(certificate)
		}
		return pool, err
	case !pool.AppendCertsFromPEM(data):
		return nil, errors.New("it holds no PEM certificate")
	}
	return pool, nil
}
