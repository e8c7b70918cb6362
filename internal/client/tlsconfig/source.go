// Package tlsconfig keeps a client's TLS settings in step with the files that they
// come from, so that a renewed certificate needs no restart.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// Source gives each new connection its settings. It is safe for concurrent use.
type Source struct {
	// SkipHostCheck has Dial accept a trusted certificate for any host. Set it before first use.
	SkipHostCheck bool

	files    []string
	load     func() (*tls.Config, error)
	reloaded func(error)

	mu       sync.Mutex
	config   *tls.Config
	versions []fs.FileInfo // of the files, as they were before the last load

	presented atomic.Pointer[x509.Certificate]
}

// Fixed returns a Source that never changes.
func Fixed(config *tls.Config) *Source { return &Source{config: config} }

// Watch calls load now, and again whenever it finds that one of the files has changed.
// reloaded learns the outcome. After a failure the last good settings stay, since a
// certificate and its key are not replaced in the same instant.
func Watch(files []string, load func() (*tls.Config, error), reloaded func(error)) (*Source, error) {
	s := &Source{files: files, load: load, reloaded: reloaded, versions: stat(files)}
	var err error
	s.config, err = load()
	return s, err
}

// Watches reports whether the settings can change. A nil Source's cannot.
func (s *Source) Watches() bool { return s != nil && len(s.files) > 0 }

// Config returns the current settings, or nil from a nil Source. It returns the same
// pointer until they change, so clone them before changing them.
func (s *Source) Config() *tls.Config {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if versions := stat(s.files); !slices.EqualFunc(versions, s.versions, sameVersion) {
		s.versions = versions
		config, err := s.load()
		if err == nil && config.RootCAs != nil && config.RootCAs.Equal(x509.NewCertPool()) { // as while a PEM file is being written
			err = errors.New("they name no authority to trust")
		}
		if s.reloaded(err); err == nil {
			s.config = config
		}
	}
	return s.config
}

// For returns a copy of the current settings that expects a host. From a nil Source
// they are Go's defaults.
func (s *Source) For(host string) *tls.Config {
	config := s.Config().Clone()
	if config == nil {
		config = new(tls.Config)
	}
	if config.ServerName == "" {
		config.ServerName = host
	}
	return config
}

func stat(files []string) []fs.FileInfo {
	versions := make([]fs.FileInfo, len(files))
	for i, file := range files {
		versions[i], _ = os.Stat(file) // nil stands for a file that is gone, which load reports
	}
	return versions
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}
