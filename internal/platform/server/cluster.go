package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes"
	"github.com/ghosty/ghosty/internal/platform/infra/turns"
)

// locksDir holds the files at which servers that share a data folder take turns.
const locksDir = "locks"

// membership is a server's place among those that share a data folder. It is blank on one machine.
type membership struct {
	// seat is one that no other running server has. Whoever takes it next takes up the work that was left in it.
	seat int
	// othersRan says that another server had the folder when this one joined.
	othersRan bool
	turns     turns.Folder
}

func (c Config) onCluster() bool { return c.Runner == RunnerKubernetes }

func (c Config) checkCluster() error {
	switch {
	case c.DatabaseURL == "":
		return cannotStart("On Kubernetes, servers share their state through PostgreSQL, and none is named.").Then("Name an empty database with --database-url.")
	case c.Cluster.Repository == "":
		return cannotStart("On Kubernetes, apps run from images, and no registry is named for them.").
			Then("Name a repository that the server can push to and the cluster can pull from, as in --image-repository registry.example.com/ghosty.")
	}
	return nil
}

// takeFolder claims the data folder or, on a cluster, joins it. The caller calls started once the server is up.
func (s *Server) takeFolder(ctx context.Context) (started func(), err error) {
	if s.config.onCluster() {
		return s.joinFolder(ctx)
	}
	return func() {}, s.claimFolder()
}

// joinFolder takes the data folder beside any other servers, but not beside a restore or a server for one machine.
// Until started is called no other can join, so only one makes the keys and migrates the store.
func (s *Server) joinFolder(ctx context.Context) (started func(), err error) {
	if err := s.config.checkCluster(); err != nil {
		return nil, err
	}
	s.member = membership{turns: turns.Folder(s.folder.path(locksDir))}
	if err := os.MkdirAll(s.folder.path(locksDir), 0o700); err != nil {
		return nil, s.folder.unwritable(err)
	}
	if started, err = s.member.turns.Take(ctx, "starting"); err != nil {
		return nil, s.folder.unwritable(err)
	}
	s.onStop(started)
	seat, leave, err := s.member.turns.TakeNumber("seat")
	if err != nil {
		return nil, s.folder.unwritable(err)
	}
	s.onStop(leave)
	lock := flock.New(s.folder.path(lockFile))
	s.onClose(lock.Close)
	alone, aloneErr := lock.TryLock()
	unlockErr := lock.Unlock()
	joined, joinErr := lock.TryRLock()
	if err := errors.Join(aloneErr, unlockErr, joinErr, s.folder.makePrivate()); err != nil {
		return nil, s.folder.unwritable(err)
	}
	if !joined {
		return nil, cannotStart("A restore, or a server for one machine, is using the data folder %s.", s.folder).Then("Wait for it to end, or stop it.")
	}
	s.member.seat, s.member.othersRan = seat, !alone
	return started, nil
}

// holder is the name in which the server takes leases. It outlasts a restart, which so resumes at once.
func (s *Server) holder() string { return fmt.Sprint(s.id, "-", s.member.seat) }

// asOnlyServer runs a chore, which lasts until the server stops, once no other server runs it.
func (s *Server) asOnlyServer(name string, chore func(context.Context)) {
	done, err := s.member.turns.Take(s.stopping, name)
	if err == nil {
		defer done()
		chore(s.stopping)
	} else if s.stopping.Err() == nil {
		slog.Error("run "+name, "error", err)
	}
}

// backupSocketName is where this machine's server answers. A socket on a shared volume leads nowhere from another.
func (c Config) backupSocketName() string {
	if !c.onCluster() {
		return backupSocket
	}
	host, _ := os.Hostname()
	return filepath.Join(locksDir, host+".sock")
}

// processors sets how many starts and builds a server has under way. On a cluster they run on other machines than its own.
func (c Config) processors() int {
	if c.onCluster() {
		return 16
	}
	return runtime.NumCPU()
}

func (s *Server) openKubernetes() (runner.Runner, error) {
	if err := s.config.checkCluster(); err != nil {
		return nil, err
	}
	options := kubernetes.Options{
		Cluster: s.config.Cluster, Dir: s.folder.path(runnerDir), InUse: s.member.othersRan,
		AllowNetworks: s.config.AllowNetworks, Patience: 5 * s.config.StartTimeout,
	}
	r, err := kubernetes.New(s.stopping, options)
	// Only the first server tries the cluster: the others must be able to start on one that is full.
	if err == nil && !options.InUse {
		if err = r.Try(s.stopping); err != nil {
			r.Close()
		}
	}
	switch {
	case errors.Is(err, kubernetes.ErrOpenNetwork):
		return nil, cannotStart("Ghosty will not serve a team without isolation. %s", kubernetes.ErrOpenNetwork.Cause).
			Then("Install a network plugin that enforces policies, such as Cilium or Calico. To try Ghosty with apps that you trust, add --trust-network.")
	case err != nil:
		return nil, cannotStart("Ghosty cannot use Kubernetes: %v.", err).Then("Run the server in the cluster, installed as docs/kubernetes.md describes.")
	}
	return r, nil
}
