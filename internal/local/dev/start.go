package dev

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/process"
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
	ended <-chan struct{}
	tree  *process.Tree
}

func (i *instance) stop() {
	if i.tree != nil {
		i.tree.Stop(stopGrace)
	}
}

func (i *instance) failure() error { return commandFailed("app", i.tree.Wait()) }

func commandFailed(what string, status int) error {
	const notFound = 127
	failure := api.Errorf(CodeDevFailed, "The %s stopped, with exit status %d.", what, status)
	if status == notFound {
		return failure.Then("A program that it needs is not installed on this computer. Its output names it, and `ghosty preflight` checks the usual ones.")
	}
	return failure.Then("Its output says why. Put that right and try again.")
}

// start installs, builds and starts the app.
func (s *session) start(ctx context.Context, app App, files *watcher) (*instance, error) {
	port, err := process.FreePort()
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
	tree, err := commands.start(dev.Command)
	if err != nil {
		return nil, err
	}
	go func() {
		if address, err := findAddress(ctx, tree, port); err == nil {
			answering <- newProxy(address)
		}
	}()
	return &instance{answering: answering, ended: tree.Done(), tree: tree}, nil
}

// install fetches the dependencies if they are missing, or if the files that list them have changed since it last looked.
func (s *session) install(ctx context.Context, app App, commands *shell, files *watcher) error {
	dev := app.Plan.Dev
	if dev.Install == "" {
		return nil
	}
	state, err := app.Folder.StateDir()
	if err != nil {
		return fmt.Errorf("install dependencies: %w", err)
	}
	record := filepath.Join(state, "dev-installed")
	recorded, _ := os.ReadFile(record)
	if _, err := os.Stat(filepath.Join(app.Folder.Dir, dev.Installed)); err == nil && string(recorded) == dependencyKey(app) {
		return nil
	}
	s.Report(Event{Name: "installing", Message: "Installing dependencies."})
	defer files.reset() // An install writes its lockfile.
	if err := commands.run(ctx, "install", dev.Install); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(dependencyKey(app)), 0o644)
}

// manifests list an app's dependencies.
var manifests = []string{
	"package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock",
	"requirements.txt", "pyproject.toml", "uv.lock", "poetry.lock", "Pipfile",
}

func dependencyKey(app App) string {
	hash := sha256.New()
	for _, name := range manifests {
		content, _ := os.ReadFile(filepath.Join(app.Folder.Dir, name))
		fmt.Fprintf(hash, "%d %s", len(content), content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// shell runs a plan's commands in the app's folder.
type shell struct {
	session *session
	env     []string
}

func (sh *shell) start(line string) (*process.Tree, error) {
	if runtime.GOOS == "windows" {
		line = strings.NewReplacer("${PORT}", "%PORT%", "$PORT", "%PORT%").Replace(line)
	}
	cmd := process.Shell(line)
	cmd.Dir, cmd.Env = sh.session.Folder.Dir, sh.env
	cmd.Stdout, cmd.Stderr = sh.session.Output, sh.session.Output
	return process.Start(cmd)
}

func (sh *shell) run(ctx context.Context, what, line string) error {
	tree, err := sh.start(line)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { tree.Stop(stopGrace) })()
	if status := tree.Wait(); status != 0 {
		return commandFailed(what, status)
	}
	return nil
}

// findAddress waits until the app listens: on PORT, or else on the lowest of the ports it chose itself.
func findAddress(ctx context.Context, tree *process.Tree, port int) (string, error) {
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
