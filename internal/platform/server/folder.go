package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// dataFolder is the absolute path of a server's data.
type dataFolder string

// What a data folder holds.
const (
	lockFile        = "lock"
	recordFile      = "server.json"
	databaseFile    = "ghosty.db"
	keyFile         = "secrets.key"
	reposDir        = "repos"
	logsDir         = "logs"
	runnerDir       = "apps"
	toolchainsDir   = "toolchains"
	certificatesDir = "certificates"
	backupSocket    = "backup.sock"
	// restoringFile is there until a restore has finished.
	restoringFile = "restoring"
)

// record is what a server leaves in its folder for its next run, and for commands run beside it.
type record struct {
	ID    string      `json:"id"`
	Names hosts.Names `json:"names"`
	// Listen and ListenHTTP are the addresses that it was bound to.
	Listen     string `json:"listen"`
	ListenHTTP string `json:"listen_http,omitempty"`
	// These tell a backup of a stopped server where its apps' code and databases are.
	NotIsolated      bool `json:"not_isolated,omitempty"`
	OperatorPostgres bool `json:"operator_postgres,omitempty"`
	OnCluster        bool `json:"on_kubernetes,omitempty"`
}

func (c Config) folder() (dataFolder, error) {
	path, err := filepath.Abs(c.Data)
	return dataFolder(path), err
}

// inUse reports whether a server holds the folder now.
func (d dataFolder) inUse() bool {
	lock := flock.New(d.path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock() // Servers on a cluster hold it shared.
	return err == nil && !free
}

func (d dataFolder) path(name string) string { return filepath.Join(string(d), name) }

// claim makes the folder if need be, and takes it for this server alone until release is called.
func (d dataFolder) claim() (release func() error, err error) {
	lock := flock.New(d.path(lockFile))
	locked := false
	if err = os.MkdirAll(string(d), 0o700); err == nil {
		locked, err = lock.TryLock()
	}
	if err == nil && locked {
		err = d.makePrivate()
	}
	if err != nil {
		lock.Close()
		return nil, d.unwritable(err)
	}
	if !locked {
		return nil, cannotStart("Another Ghosty server is already running on the data folder %s.", d).
			Then("Use that one, stop it first, or give this one its own folder with --data.")
	}
	return lock.Close, nil
}

func (d dataFolder) unwritable(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return cannotStart("Ghosty cannot write to its data folder %s: %v.", d, err).Then("Choose a folder that this user can write to, with --data.")
}

// makePrivate closes the folder to the machine's other users. It refuses a shared one such as /tmp, which that would break.
func (d dataFolder) makePrivate() error {
	info, err := os.Stat(string(d))
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSticky != 0 {
		return errors.New("it is shared with other users")
	}
	return os.Chmod(string(d), info.Mode()&^0o077)
}

func (d dataFolder) readRecord() (r record, err error) {
	text, err := os.ReadFile(d.path(recordFile))
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("read %s: %w", d.path(recordFile), err)
	}
	return r, nil
}

// record describes the server as it is now.
func (s *Server) record() record {
	now := record{ID: s.id, Names: s.Names, NotIsolated: s.NotIsolated != "", OperatorPostgres: s.config.AppPostgresURL != ""}
	now.OnCluster = s.config.onCluster()
	if s.main != nil {
		now.Listen = s.main.Addr().String()
	}
	if s.plain != nil {
		now.ListenHTTP = s.plain.Addr().String()
	}
	return now
}

// keepRecord stores the server's record, and learns its id, which it keeps from run to run.
func (s *Server) keepRecord() error {
	last, err := s.folder.readRecord()
	if errors.Is(err, fs.ErrNotExist) {
		last.ID = store.NewID("server")
	} else if err != nil {
		return err
	}
	if s.id = last.ID; s.record() == last {
		return nil // So a restart needs no free space.
	}
	return s.folder.writeRecord(s.record())
}

func (d dataFolder) writeRecord(r record) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(d.path(recordFile), append(text, '\n'), 0o600)
}
