package server

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// withHealth adds the endpoints for load balancers and monitors. They tell a stranger nothing but yes or no.
func (s *Server) withHealth(others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" && r.URL.Path != "/readyz" {
			others.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path == "/readyz" && !s.ready(r.Context()) {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// serveHealth opens a port for probes that cannot speak HTTPS to the server's name. It stays shut until the server serves.
func (s *Server) serveHealth() error {
	if s.config.HealthListen == "" {
		return nil
	}
	socket, err := s.openSocket(s.config.HealthListen, "--health-listen")
	if err == nil {
		s.serve(socket, s.withHealth(http.NotFoundHandler()), nil)
	}
	return err
}

func (s *Server) ready(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := s.Identity.HasOwner(ctx)
	return err == nil && !s.draining.Load()
}

// pinHTTPS has browsers refuse plain HTTP on the console's host, where passwords are typed.
func (s *Server) pinHTTPS(console http.Handler) http.Handler {
	if !s.Names.Secure() {
		return console
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Strict-Transport-Security", "max-age=15552000")
		console.ServeHTTP(w, r)
	})
}
