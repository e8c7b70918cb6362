package worker

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/api"
	"github.com/nekton/nekton/internal/worker/guard"
)

const (
	defaultHost, defaultPort = "127.0.0.1", "8083"
	defaultAddress           = defaultHost + ":" + defaultPort
)

// listen opens the worker's listeners, and gives it its id.
func listen(c *cli.Context, w *worker.Worker) (*Server, error) {
	properties := w.Resolved()
	addresses, err := listeners(c, properties)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname() // the addresses still work without it
	advertised := strings.TrimSpace(properties["rest.advertised.host.name"])
	s := &Server{Guard: guard.Guard{
		Hosts: append(c.StringSlice("allowed-host"), machine, advertised), HostsSetting: "Start the worker with --allowed-host NAME.", Public: api.PublicPaths,
	}}
	if s.Guard.Passwords, err = passwords(c, w, properties); err != nil {
		return nil, err
	}
	for _, address := range addresses {
		var secure *tls.Config
		if address.Scheme == "https" {
			if secure, err = serverTLS(c, properties, w.Log); err != nil {
				return nil, err
			}
		}
		listener, err := net.Listen("tcp", address.Host)
		if err != nil {
			return nil, err
		}
		signsIn := s.Guard.Passwords != nil || secure != nil && secure.ClientAuth == tls.RequireAndVerifyClientCert
		if !guard.IsLoopback(listener.Addr()) && !signsIn && !c.Bool("allow-unauthenticated") {
			return nil, fmt.Errorf("%s can be reached from other machines, and whoever uses the API can read your topics with the worker's credentials. "+
				"Add authentication with --basic-auth-file, listen on %s, or waive it with --allow-unauthenticated", address, defaultAddress)
		}
		if !guard.IsLoopback(listener.Addr()) && secure == nil && signsIn {
			w.Log.Warn(address.String() + " has no TLS, so passwords cross the network as they are; see --tls-cert")
		}
		s.Add(listener, secure)
		s.Guard.Hosts = append(s.Guard.Hosts, address.Hostname())
	}

	host := addresses[0].Hostname()
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
		host = machine
	}
	_, port, _ := net.SplitHostPort(s.listeners[0].Addr().String())
	w.ID = net.JoinHostPort(cmp.Or(advertised, host), cmp.Or(strings.TrimSpace(properties["rest.advertised.port"]), port))
	return s, nil
}

func listeners(c *cli.Context, properties map[string]string) (addresses []*url.URL, err error) {
	scheme := "http://"
	if c.IsSet("tls-cert") || c.IsSet("tls-key") {
		scheme = "https://"
	}
	setting, list := "listeners", strings.TrimSpace(properties["listeners"])
	if c.IsSet("listen") {
		if setting, list = "--listen", c.String("listen"); !strings.Contains(list, "://") {
			list = scheme + list
		}
	} else if list == "" { // the keys that came before listeners
		list = scheme + net.JoinHostPort(cmp.Or(strings.TrimSpace(properties["rest.host.name"]), defaultHost), cmp.Or(strings.TrimSpace(properties["rest.port"]), defaultPort))
	}
	for item := range strings.SplitSeq(strings.Trim(list, ", "), ",") {
		address, err := url.Parse(strings.TrimSpace(item))
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Port() == "" {
			return nil, fmt.Errorf("%s: %q is not an address such as http://%s", setting, strings.TrimSpace(item), defaultAddress)
		}
		addresses = append(addresses, address)
	}
	if scheme == "https://" && !slices.ContainsFunc(addresses, func(address *url.URL) bool { return address.Scheme == "https" }) {
		return nil, errors.New("--tls-cert would not be used, since no listener starts with https://")
	}
	return addresses, nil
}
