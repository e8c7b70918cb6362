package worker

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/api"
	"github.com/nekton/nekton/internal/worker/guard"
	"github.com/nekton/nekton/internal/worker/ui/console"
)

// Server is a worker's listeners, and what guards them.
type Server struct {
	Guard     guard.Guard
	listeners []net.Listener
	urls      []string
}

// Add takes a listener. secure is nil for plain HTTP.
func (s *Server) Add(listener net.Listener, secure *tls.Config) {
	scheme := "http://"
	if secure != nil {
		scheme, listener = "https://", tls.NewListener(listener, secure)
	}
	s.listeners, s.urls = append(s.listeners, listener), append(s.urls, scheme+listener.Addr().String())
}

// Serve runs the worker and its routes until ctx ends. The routes go on answering while the pipelines stop.
func (s *Server) Serve(ctx context.Context, w *worker.Worker, version string, liveRecords bool) error {
	server := &http.Server{
		Handler:           s.Guard.Wrap(api.New(w, version, console.New(w, liveRecords))),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(w.Log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	failures := make(chan error, len(s.listeners))
	for i, listener := range s.listeners {
		w.Log.Info("The API is at " + s.urls[i] + ", and the console at " + s.urls[i] + "/ui/")
		go func() {
			failures <- server.Serve(listener)
			stop()
		}()
	}
	err := w.Run(ctx)
	select {
	case failure := <-failures:
		return errors.Join(err, failure)
	default:
		return err
	}
}
