package rules

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/worker/guard"
	"github.com/nekton/nekton/internal/worker/ui/playground"
)

// serve runs the playground until it is interrupted. Files are read once, for it to open on.
func serve(c *cli.Context, s source, documentFiles []string, around record.Record) error {
	address, err := listenAddress(c.String("serve"), c.Bool("allow-unauthenticated"))
	if err != nil {
		return fmt.Errorf("--serve: %w", err)
	}
	var documents [][]byte
	for _, path := range documentFiles {
		file, err := ruleset.ReadFile(path)
		if err != nil {
			return err
		}
		documents = append(documents, file)
	}
	work, err := playground.NewWork(s.file, s.settings, documents, around)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("--serve: %w", err)
	}
	host, _, _ := net.SplitHostPort(c.String("serve"))
	machine, _ := os.Hostname()
	server := &http.Server{
		Handler: guard.Guard{Hosts: []string{host, machine}, HostsSetting: "Use its IP address, or give that name to --serve."}.
			Wrap(playground.New(playground.Options{Start: &work})),
		ReadTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // there is nothing to finish: the work is in the browser
	if host == "" || address.IP.IsUnspecified() {
		host = "localhost"
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	fmt.Fprintf(c.App.Writer, "The playground is at http://%s/\nPress Ctrl+C to stop it.\n", net.JoinHostPort(host, port))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// listenAddress refuses an address that other machines can reach, since there is no password.
func listenAddress(text string, allowed bool) (*net.TCPAddr, error) {
	if _, _, err := net.SplitHostPort(text); err != nil || strings.Contains(text, "/") {
		return nil, fmt.Errorf("%q is not HOST:PORT, such as localhost:4196", text)
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err == nil && !allowed && !guard.IsLoopback(address) {
		return nil, fmt.Errorf("other machines could reach %s, and the playground has no password; use localhost:%d, or add --allow-unauthenticated", text, address.Port)
	}
	return address, err
}
