package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/backup"
	"github.com/ghosty/ghosty/internal/platform/features/data"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
)

// RestoreOptions say what to restore.
type RestoreOptions struct {
	File string
	// IdentityFile holds an age private key. Without it the passphrase is used.
	IdentityFile     string
	KeepAppDatabases bool
	SkipDatabases    []string
}

// Restore makes a platform from a backup, in a folder that is empty or missing. If it fails, that is how the folder is left.
func Restore(ctx context.Context, config Config, options RestoreOptions) (contents backup.Contents, err error) {
	folder, err := config.folder()
	if err != nil {
		return contents, err
	}
	if err := cmp.Or(folder.checkEmpty(), folder.checkOwner()); err != nil {
		return contents, err
	}
	identities, err := backup.Identities(options.IdentityFile, backup.Passphrase())
	if err != nil {
		return contents, err
	}
	read := func(use func(archive io.Reader) error) error {
		file, err := os.Open(options.File)
		if err != nil {
			return api.Errorf(api.CodeNotFound, "The backup %s cannot be opened: %v.", options.File, errors.Unwrap(err)).Then("Check its name, and that this user may read it.")
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { file.Close() })()
		err = backup.Unseal(file, identities, use)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	}

	// The file is read through once before anything is written.
	err = read(func(archive io.Reader) (err error) {
		contents, err = backup.Inspect(archive)
		return cmp.Or(contents.CheckVersion(), err)
	})
	if err != nil && api.CodeOf(err) == "" && ctx.Err() == nil {
		err = api.Errorf(backup.CodeUnusable, "%s is not a whole backup: it is cut short, damaged, or another kind of file (%.200v).", options.File, err).
			Then("Copy it again, or use an earlier one. Nothing was restored.")
	}
	if err != nil {
		return contents, err
	}

	if config.Runner == RunnerLocal && !contents.Isolated {
		config.Runner = RunnerBest
	}
	err = read(func(archive io.Reader) error { return folder.restore(ctx, config, options, contents.Manifest, archive) })
	if err != nil && api.CodeOf(err) == "" && ctx.Err() == nil {
		err = api.Errorf(backup.CodeFailed, "The restore failed, and was taken back: %v.", err).Then("Mend that, then restore again.")
	}
	return contents, err
}

// contents lists what is in the folder, apart from what a new file system starts with.
func (d dataFolder) contents() (names []string, err error) {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (d dataFolder) checkEmpty(besides ...string) error {
	names, err := d.contents()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return d.unwritable(err)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(besides, name) }) {
		return api.Errorf(backup.CodeNotEmpty, "The folder %s is not empty, and a restore replaces nothing.", d).
			Then("Name a new or empty folder with --data.")
	}
	return nil
}

func (d dataFolder) restore(ctx context.Context, config Config, options RestoreOptions, manifest backup.Manifest, archive io.Reader) error {
	_, missing := os.Stat(string(d))
	release, err := d.claim()
	if err != nil {
		return err
	}
	defer release()
	// A server may have come and gone while the backup was being checked.
	if err := d.checkEmpty(lockFile); err != nil {
		return err
	}

	s := newServer(config, d)
	if err = durable.WriteFile(d.path(restoringFile), nil, 0o600); err == nil {
		err = s.fill(ctx, options, manifest, archive)
	}
	if err = errors.Join(err, s.Close()); err == nil {
		return errors.Join(os.Remove(d.path(restoringFile)), durable.SyncDir(string(d)))
	}

	names, _ := d.contents()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == restoringFile }) {
		disk.RemoveTree(d.path(name))
	}
	os.Remove(d.path(restoringFile))
	if missing != nil {
		os.Remove(string(d))
	}
	return err
}

func (s *Server) fill(ctx context.Context, options RestoreOptions, manifest backup.Manifest, archive io.Reader) (err error) {
	if err := durable.WriteFile(s.folder.path(keyFile), manifest.SecretsKey, 0o600); err != nil {
		return err
	}
	if s.vault, err = vault.Load(s.folder.path(keyFile)); err != nil {
		return err
	}
	if err := s.openRunner(); err != nil {
		return err
	}
	if err := s.openAppPostgres(); err != nil {
		return err
	}
	s.id, s.Names = manifest.ID, manifest.Names
	if err := s.folder.writeRecord(s.record()); err != nil {
		return err
	}
	return backup.Target{
		Store: s.folder.store(s.config.DatabaseURL), Runner: s.runner,
		Data:  data.New(data.Options{Vault: s.vault, Runner: s.runner, Cluster: s.appPostgres}),
		Repos: s.folder.path(reposDir), Toolchains: s.folder.path(toolchainsDir), Certificates: s.folder.path(certificatesDir),
		KeepDatabases: options.KeepAppDatabases, SkipDatabases: options.SkipDatabases,
	}.Restore(ctx, archive)
}
