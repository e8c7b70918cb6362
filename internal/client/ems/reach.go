package ems

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
)

// Reach connects as an upload would, proxy and TLS included, and sends no request.
func (c *Client) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	endpoint := c.config.Endpoint
	port := cmp.Or(endpoint.Port(), map[string]string{"http": "80", "https": "443"}[endpoint.Scheme])
	conn, err := c.config.dial(ctx, "tcp", net.JoinHostPort(endpoint.Hostname(), port))
	if err != nil {
		return c.unanswered(err)
	}
	defer conn.Close()
	if endpoint.Scheme != "https" {
		return nil
	}
	config := cmp.Or(c.config.TLS.Clone(), new(tls.Config))
	config.ServerName = cmp.Or(config.ServerName, endpoint.Hostname())
	if err := tls.Client(conn, config).HandshakeContext(ctx); err != nil {
		return c.unanswered(err)
	}
	return nil
}
