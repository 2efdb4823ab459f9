package server

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"time"
)

// checkMetricsAddress admits only an address that neither the internet nor a sandbox can reach.
// A sandbox reaches the host's own addresses only where the operator names one singly, and never its loopback.
func (c Config) checkMetricsAddress() error {
	listen, err := netip.ParseAddrPort(c.MetricsListen)
	ip := listen.Addr().Unmap()
	switch {
	case c.MetricsListen == "", ip.IsLoopback():
		return nil
	case err != nil || !ip.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(ip):
		return cannotStart("Metrics need no sign-in, and %s is not a loopback or private IP address with a port.", c.MetricsListen).
			Then("Use one such as --metrics-listen 127.0.0.1:9700.")
	case slices.Contains(c.AllowNetworks, netip.PrefixFrom(ip, ip.BitLen())):
		return cannotStart("Apps could read the metrics, because --allow-network opens %s to them.", ip).
			Then("Serve metrics on another address, such as 127.0.0.1:9700.")
	}
	return nil
}

func (s *Server) serveMetrics() error {
	if s.config.MetricsListen == "" {
		return nil
	}
	socket, err := s.openSocket(s.config.MetricsListen, "--metrics-listen")
	if err == nil {
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", s.metrics)
		s.serve(socket, s.withHealth(mux), nil)
		slog.Info("serving metrics", "url", "http://"+socket.Addr().String()+"/metrics")
	}
	return err
}

func (s *Server) moments() map[string]time.Time {
	moments := map[string]time.Time{}
	if s.certificates != nil {
		moments["ghosty_certificate_first_expiry_timestamp_seconds"] = s.certificates.Expiry()
	}
	if latest, scheduled := s.backups.Latest(); scheduled {
		moments["ghosty_backup_latest_timestamp_seconds"] = latest
	}
	return moments
}
