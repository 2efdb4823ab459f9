package server

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/backup"
	"github.com/ghosty/ghosty/internal/platform/features/data"
	"github.com/ghosty/ghosty/internal/platform/infra/datadir"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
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
	folder := datadir.At(config.Data)
	if err := cmp.Or(folder.CheckEmpty(), folder.CheckOwner()); err != nil {
		return contents, err
	}
	contents, read, err := backup.OpenFile(ctx, options.File, options.IdentityFile)
	if err != nil {
		return contents, err
	}
	if config.Runner == RunnerLocal && !contents.Isolated {
		config.Runner = RunnerBest
	}
	err = read(func(archive io.Reader) error {
		return folder.Fill(func() error {
			s := newServer(config, folder)
			return errors.Join(s.fill(ctx, options, contents.Manifest, archive), s.Close())
		})
	})
	if err != nil && api.CodeOf(err) == "" && ctx.Err() == nil {
		err = api.Errorf(backup.CodeFailed, "The restore failed, and was taken back: %v.", err).Then("Mend that, then restore again.")
	}
	return contents, err
}

func (s *Server) fill(ctx context.Context, options RestoreOptions, manifest backup.Manifest, archive io.Reader) (err error) {
	if err := durable.WriteFile(s.folder.Path(datadir.KeyFile), manifest.SecretsKey, 0o600); err != nil {
		return err
	}
	if s.vault, err = vault.Load(s.folder.Path(datadir.KeyFile)); err != nil {
		return err
	}
	if err := s.openRunner(); err != nil {
		return err
	}
	if err := s.openAppPostgres(); err != nil {
		return err
	}
	s.id, s.Names = manifest.ID, manifest.Names
	if err := s.folder.WriteRecord(s.record()); err != nil {
		return err
	}
	return backup.Target{
		Store: s.folder.Store(s.config.DatabaseURL), Runner: s.runner,
		Data:  data.New(data.Options{Vault: s.vault, Runner: s.runner, Cluster: s.appPostgres}),
		Repos: s.folder.Path(datadir.Repos), Toolchains: s.folder.Path(datadir.Toolchains), Certificates: s.folder.Path(datadir.Certificates),
		KeepDatabases: options.KeepAppDatabases, SkipDatabases: options.SkipDatabases,
	}.Restore(ctx, archive)
}
