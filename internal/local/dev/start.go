package dev

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/ghosty/ghosty/internal/proctree"
)

const (
	stopGrace = 2 * time.Second
	// settleTime is how long an app that listens elsewhere has to listen on PORT too.
	settleTime = 500 * time.Millisecond
)

// instance is the app between one start and the next.
type instance struct {
	// answering delivers, once, the way to reach the app.
	answering <-chan http.Handler
	// ended is closed when the app's process ends. A static site has none.
	ended   <-chan struct{}
	command *command
}

func (i *instance) stop() {
	if i.command != nil {
		i.command.Stop(stopGrace)
	}
}

func (i *instance) failure() error { return commandFailed("app", i.command.outcome()) }

// start installs, builds and starts the app.
func (s *session) start(ctx context.Context, app App, files *watcher) (*instance, error) {
	port, err := proctree.FreePort()
	if err != nil {
		return nil, err
	}
	env, err := s.environment(app, port)
	if err != nil {
		return nil, err
	}
	commands := &shell{session: s, env: env}
	if err := s.install(ctx, app, commands, files); err != nil {
		return nil, err
	}
	app.Run = func(ctx context.Context, what, line string, env []string) error {
		return (&shell{session: s, env: slices.Concat(commands.env, env)}).run(ctx, what, line)
	}
	for _, service := range s.Services {
		added, err := service(ctx, app)
		if err != nil {
			return nil, err
		}
		commands.env = append(commands.env, added...)
	}
	dev := app.Plan.Dev
	if dev.Build != "" {
		s.Report(Event{Name: "building", Message: "Building."})
		err := commands.run(ctx, "build", dev.Build)
		files.discountBuild()
		if err != nil {
			return nil, err
		}
	}

	answering := make(chan http.Handler, 1)
	if dev.Command == "" {
		site, err := newSite(app)
		answering <- site
		return &instance{answering: answering}, err
	}
	running, err := commands.start(dev.Command)
	if err != nil {
		return nil, err
	}
	go func() {
		if address, err := findAddress(ctx, running.Tree, port); err == nil {
			answering <- newProxy(address)
		}
	}()
	return &instance{answering: answering, ended: running.Done(), command: running}, nil
}

// findAddress waits until the app listens: on PORT, or else on the lowest of the ports it chose itself.
func findAddress(ctx context.Context, tree *proctree.Tree, port int) (string, error) {
	given := "localhost:" + strconv.Itoa(port)
	var chosen string
	// Listing a process's ports is slow, so it is done seldom.
	for nextListing := time.Now().Add(settleTime); ; {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", given); err == nil {
			return given, conn.Close()
		}
		if time.Now().After(nextListing) {
			if chosen != "" {
				return chosen, nil
			}
			if listeners, _ := tree.Listening(ctx); len(listeners) > 0 {
				chosen = dialable(slices.MinFunc(listeners, func(a, b netip.AddrPort) int { return int(a.Port()) - int(b.Port()) }))
			}
			nextListing = time.Now().Add(settleTime)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-tree.Done():
			return "", net.ErrClosed
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func dialable(listener netip.AddrPort) string {
	if listener.Addr().IsUnspecified() {
		return "localhost:" + strconv.Itoa(int(listener.Port()))
	}
	return listener.String()
}
