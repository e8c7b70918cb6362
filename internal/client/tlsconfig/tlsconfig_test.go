package tlsconfig

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
)

func TestSettingsFollowTheirFileAndOutlastItsFaults(t *testing.T) {
	file := filepath.Join(t.TempDir(), "name")
	replace := func(text string) {
		require.NoError(t, os.WriteFile(file+".new", []byte(text), 0o600))
		require.NoError(t, os.Rename(file+".new", file))
	}
	replace("one")
	var outcomes []error
	source, err := Watch([]string{file}, func() (*tls.Config, error) {
		name, err := os.ReadFile(file)
		return &tls.Config{ServerName: string(name)}, err
	}, func(err error) { outcomes = append(outcomes, err) })
	require.NoError(t, err)
	assert.Same(t, source.Config(), source.Config())

	replace("two")
	assert.Equal(t, "two", source.Config().ServerName)
	require.NoError(t, os.Remove(file))
	assert.Equal(t, "two", source.Config().ServerName)
	assert.Equal(t, "two", source.Config().ServerName)
	replace("three")
	assert.Equal(t, "three", source.Config().ServerName)
	require.Len(t, outcomes, 3)
	assert.ErrorIs(t, errors.Join(outcomes...), os.ErrNotExist)
}

// TestADemandForACertificateIsNotALostConnection writes until that fails, and never reads.
func TestADemandForACertificateIsNotALostConnection(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	for _, demand := range []tls.ClientAuthType{tls.RequireAnyClientCert, tls.RequestClientCert} { // only the first sends an alert
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_ = tls.Server(conn, &tls.Config{Certificates: donor.TLS.Certificates, ClientAuth: demand, MinVersion: tls.VersionTLS13}).Handshake()
				conn.Close()
			}
		}()
		conn, err := Fixed(&tls.Config{InsecureSkipVerify: true}).Dial(t.Context(), listener.Addr().String(), time.Minute)
		require.NoError(t, err)
		defer conn.Close()
		for err == nil {
			_, err = conn.Write(make([]byte, 1<<10))
		}
		err = fault.Connection(err, fault.TLSFields{})
		assert.ErrorContains(t, err, "wants a client certificate")
		if demand == tls.RequestClientCert {
			assert.Equal(t, fault.KindTransient, fault.KindOf(err), "it may only be restarting")
		}
	}
}
