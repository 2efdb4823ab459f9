package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/diskspace"
	"github.com/ghosty/ghosty/internal/platform/notifications"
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

func describeDisk(disk diskspace.Usage) string {
	return fmt.Sprintf("%s of %s are free", humanize.IBytes(disk.Free), humanize.IBytes(disk.Total))
}

func (s *Server) watchDisk(context.Context) error {
	disk, err := diskspace.Guard(s.folder).Usage()
	if err == nil && disk.Low() {
		s.alert(api.NotifyLowDisk, "The server's disk is nearly full", fmt.Sprintf("%s in %s. An app whose data now grows fast is stopped, and below %s deploys are refused. Free some space, or enlarge the disk.",
			describeDisk(disk), s.folder, humanize.IBytes(disk.Reserve())))
	}
	return err
}

// alertEvery is how often a trouble that lasts is logged. Administrators hear of each kind once a day at most.
const alertEvery = time.Hour

// alert tells the server's administrators of a trouble.
func (s *Server) alert(kind api.NotificationKind, title, text string) {
	s.notifications.Administrators(s.stopping, notifications.Event{Kind: kind, Title: title, Text: text})
	if last, told := s.alerted.Load(title); !told || time.Since(last.(time.Time)) > alertEvery {
		s.alerted.Store(title, time.Now())
		slog.Warn(title, "detail", text)
	}
}
