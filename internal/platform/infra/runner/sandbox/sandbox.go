// Package sandbox is the runner that isolates processes on a Linux machine, with or without root.
//
// Each process gets its own user, mount, PID, network, IPC and UTS namespaces, set up from inside by
// this same program: see package pid1. A sandbox ends when its control socket closes, so none outlives the server.
package sandbox

import (
	"errors"
	"net/netip"
)

// ErrUnavailable matches the error of New on a machine that cannot isolate processes.
var ErrUnavailable = errors.New("this machine cannot keep apps apart")

// Options configure a Runner.
type Options struct {
	// Dir holds layers and volumes. Only one runner may use it at a time.
	Dir string
	// Hide lists more folders, such as the server's data folder, that no process may see
	// even if they lie inside one that it is shown.
	Hide []string
	// AllowNetworks are private ranges that processes may connect to.
	AllowNetworks []netip.Prefix
	// Resolvers answer the processes' DNS queries. The default is the host's.
	Resolvers []netip.AddrPort
}
