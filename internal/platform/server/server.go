// Package server wires the platform together, runs it, and shuts it down in order.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosts"
	"github.com/ghosty/ghosty/internal/platform/identity"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// shutdownGrace is how long requests in flight have to finish when the server stops.
const shutdownGrace = 15 * time.Second

// Server is a platform that is listening.
type Server struct {
	Names    hosts.Names
	Identity *identity.Service
	Registry *ops.Registry
	// NotIsolated says why apps run with no sandbox. It is empty if they have one.
	NotIsolated string

	parts
	config   Config
	folder   dataFolder
	listener net.Listener
	http     *http.Server
	failed   chan error
	// stopping ends when the server starts to shut down.
	stopping context.Context
	stop     context.CancelFunc
	chores   sync.WaitGroup
	// closers run last to first.
	closers []func() error
}

// Start opens the data folder and serves it. A fault in the set-up is an *api.Error.
func Start(ctx context.Context, config Config) (*Server, error) {
	data, err := filepath.Abs(config.Data)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, folder: dataFolder(data), failed: make(chan error, 1)}
	s.stopping, s.stop = context.WithCancel(context.Background())
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	release, err := s.folder.claim()
	if err != nil {
		return err
	}
	s.onClose(release)
	if err := s.listen(); err != nil {
		return err
	}
	handler, err := s.wire(ctx)
	if err != nil {
		return err
	}
	s.http = &http.Server{
		Handler: handler, ReadHeaderTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	go func() { s.failed <- s.http.Serve(s.listener) }()
	return nil
}

func (s *Server) listen() (err error) {
	if s.listener, err = net.Listen("tcp", s.config.Listen); err != nil {
		if cause, ok := errors.AsType[*net.OpError](err); ok {
			err = cause.Err
		}
		return api.Errorf(CodeCannotStart, "Ghosty cannot listen on %s: %s.", s.config.Listen, strings.TrimPrefix(err.Error(), "bind: ")).
			Then("If another program has that port, stop it. Otherwise choose another address, as in --listen 127.0.0.1:7701.")
	}
	s.onClose(func() error { s.listener.Close(); return nil })
	s.Names = hosts.Names{Scheme: "http", Domain: strings.ToLower(strings.TrimSuffix(s.config.Domain, "."))}
	if _, port, _ := net.SplitHostPort(s.listener.Addr().String()); port != "80" {
		s.Names.Port = port
	}
	return nil
}

// Wait returns when ctx ends, or with an error if the server can no longer accept connections.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.failed:
		return fmt.Errorf("serve: %w", err)
	}
}

// Close lets requests finish, then stops deploys and apps. What was accepted resumes at the next start.
func (s *Server) Close() (err error) {
	s.stop()
	if s.http != nil {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if s.http.Shutdown(ctx) != nil {
			s.http.Close()
		}
	}
	s.chores.Wait()
	for _, close := range slices.Backward(s.closers) {
		err = errors.Join(err, close())
	}
	return err
}

func (s *Server) onClose(close func() error) { s.closers = append(s.closers, close) }

// onStop is onClose for a part whose stopping cannot fail.
func (s *Server) onStop(stop func()) { s.onClose(func() error { stop(); return nil }) }

// every runs a chore at once, and then again after each interval, until the server stops.
func (s *Server) every(interval time.Duration, name string, chore func(context.Context) error) {
	s.chores.Go(func() {
		for {
			if err := chore(s.stopping); err != nil && s.stopping.Err() == nil {
				slog.Error(name, "error", err)
			}
			select {
			case <-s.stopping.Done():
				return
			case <-time.After(interval):
			}
		}
	})
}
