// Package server wires the platform together, runs it, and shuts it down in order.
package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/backup"
	"github.com/ghosty/ghosty/internal/platform/features/identity"
	"github.com/ghosty/ghosty/internal/platform/features/pages"
	"github.com/ghosty/ghosty/internal/platform/infra/datadir"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/platform/web/listeners"
)

// Server is a platform that is listening.
type Server struct {
	Names     hosts.Names
	Listeners listeners.Set
	Identity  *identity.Service
	Pages     *pages.Service
	Registry  *ops.Registry
	// NotIsolated says why apps run with no sandbox. It is empty if they have one.
	NotIsolated string

	parts
	config Config
	folder datadir.Dir
	member membership
	// enforcement is what holds sandboxes to their limits.
	enforcement string
	backupFlags backup.Flags
	// alerted holds when each trouble was last logged.
	alerted sync.Map
	// stopping ends when the server starts to shut down.
	stopping context.Context
	stop     context.CancelFunc
	jobs     sync.WaitGroup
	// closers run last to first.
	closers []func() error
	ballast []byte
}

// Start opens the data folder and serves it. A fault in the set-up is an *api.Error.
func Start(ctx context.Context, config Config) (*Server, error) {
	s := newServer(config, datadir.At(config.Data))
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// NeedsOperator reports whether Start would fail in the same way until someone changes the settings or the machine.
func NeedsOperator(config Config, err error) bool {
	diskFull := errors.Is(diskspace.Guard(config.Data).Check(), syscall.ENOSPC)
	return api.CodeOf(err) == api.CodeCannotStart && !errors.Is(err, datadir.ErrMayPass) && !diskFull
}

func newServer(config Config, folder datadir.Dir) *Server {
	s := &Server{config: config, folder: folder, ballast: make([]byte, ballastBytes)}
	s.locks = new(locks.Set)
	s.stopping, s.stop = context.WithCancel(context.Background())
	return s
}

func (s *Server) claimFolder() error {
	release, err := s.folder.Claim()
	if err == nil {
		s.onClose(release)
	}
	return err
}

func (s *Server) start(ctx context.Context) (err error) {
	if err := s.config.CheckMetricsAddress(); err != nil {
		return err
	}
	if s.backupFlags, err = s.config.backupFlags(); err != nil {
		return err
	}
	// Data of a newer version is refused before anything in the folder is touched.
	if _, err := s.folder.Inspect(ctx, s.config.DatabaseURL); err != nil {
		return err
	}
	started, err := s.takeFolder(ctx)
	if err != nil {
		return err
	}
	defer started()
	if err := s.Listeners.Open(s.config.Settings); err != nil {
		return err
	}
	s.Names = s.Listeners.Names
	if err := s.openInfra(ctx); err != nil {
		return err
	}
	if err := s.keepRecord(); err != nil {
		return err
	}
	handler := s.wire()
	if err := s.startWork(ctx); err != nil {
		return err
	}
	if err := s.servePublic(handler); err != nil {
		return err
	}
	if err := s.serveMonitoring(); err != nil {
		return err
	}
	s.startBackups()

	slog.Info("started", "console", s.Names.Console(), "listen", s.record().Listen, "tls", s.Listeners.Address.TLS, "version", api.Version)
	_, err = daemon.SdNotify(true, daemon.SdNotifyReady)
	return err
}

// servePublic starts answering people, and keeps the certificates for that.
func (s *Server) servePublic(handler http.Handler) error {
	s.onStop(s.Listeners.Close)
	err := s.Listeners.ServePublic(listeners.Public{
		Handler: handler, DB: s.db, Sites: s.sites, Dir: s.folder.Path(datadir.Certificates), Locks: s.locks, Alert: s.alert,
	})
	switch source := s.Listeners.Address.TLS; {
	case err != nil:
	case source == listeners.TLSFromFiles:
		s.every(2*time.Second, "reload the certificate", s.Listeners.ReloadCertificate)
		s.every(24*time.Hour, "check the certificate", s.Listeners.WarnOfExpiry)
	case source == listeners.TLSFromACME:
		s.repeat(time.Minute, s.notices(store.TopicApp, func(string) bool { return true }), "keep certificates", s.Listeners.OrderCertificates)
	}
	return err
}

// Wait returns when ctx ends, or with an error if the server can no longer accept connections.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.Listeners.Failed:
		return fmt.Errorf("serve: %w", err)
	}
}

// Close lets requests finish, then stops deploys and apps. What was accepted resumes at the next start.
func (s *Server) Close() (err error) {
	s.stop()
	s.Listeners.StopAccepting()
	if s.Registry != nil {
		s.Registry.EndWaits()
	}
	s.Listeners.Drain(s.config.OnCluster())
	s.jobs.Wait()
	for _, close := range slices.Backward(s.closers) {
		err = errors.Join(err, close())
	}
	return err
}

func (s *Server) onClose(close func() error) { s.closers = append(s.closers, close) }

// onStop is onClose for a part whose stopping cannot fail.
func (s *Server) onStop(stop func()) { s.onClose(func() error { stop(); return nil }) }

// record describes the server as it is now.
func (s *Server) record() datadir.Record {
	now := datadir.Record{ID: s.id, Names: s.Names, NotIsolated: s.NotIsolated != "", OperatorPostgres: s.config.AppPostgresURL != ""}
	now.OnCluster, now.Quickstart, now.BackupTo = s.config.OnCluster(), s.config.Quickstart, s.config.BackupTo
	now.Enforcement = s.enforcement
	now.Listen, now.ListenHTTP = s.Listeners.Bound()
	return now
}

// keepRecord stores the server's record, and learns its id, which it keeps from run to run.
func (s *Server) keepRecord() error {
	last, err := s.folder.ReadRecord()
	if errors.Is(err, fs.ErrNotExist) {
		last.ID = store.NewID("server")
	} else if err != nil {
		return err
	}
	if s.id = last.ID; s.record() == last {
		return nil // So a restart needs no free space.
	}
	return s.folder.WriteRecord(s.record())
}
