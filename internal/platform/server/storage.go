package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
)

func (d dataFolder) store(databaseURL string) store.Location {
	return store.Location{File: d.path(databaseFile), URL: databaseURL}
}

func databaseFault(err error) error {
	if _, ok := errors.AsType[*store.NewerFormatError](err); ok {
		return cannotStart("Ghosty cannot use its database: %v.", err).
			Then("Install the newer version again. To go back to this one, have the newer one run `ghosty server revert` first.")
	}
	return cannotStart("Ghosty cannot use its database: %v.", err).Then("Mend that, then start it again.")
}

// inspect returns the format of the folder's store, or refuses one that this version must not use. It changes nothing.
func (d dataFolder) inspect(ctx context.Context, databaseURL string) (int64, error) {
	if _, err := os.Stat(d.path(restoringFile)); err == nil {
		return 0, cannotStart("A restore into %s has not finished.", d).Then("Wait for it. If it was stopped, empty the folder and restore again.")
	}
	format, err := d.store(databaseURL).Format(ctx)
	if err == nil {
		err = store.CheckFormat(format)
	}
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
		return 0, d.unwritable(err)
	} else if err != nil {
		return 0, databaseFault(err)
	}
	if _, err := d.readRecord(); err == nil && format == 0 {
		return 0, cannotStart("A server has run on %s, but its database is missing or empty.", d).
			Then("Give the --database-url that it had, or restore a backup into an empty folder.")
	}
	return format, nil
}

// inspectUsed is inspect for a command that needs a server to have run on the folder.
func (d dataFolder) inspectUsed(ctx context.Context, databaseURL string) (int64, error) {
	if _, err := d.readRecord(); errors.Is(err, fs.ErrNotExist) {
		return 0, api.Errorf(api.CodeNotFound, "No Ghosty server has run on the data folder %s.", d).Then("Name the server's folder with --data.")
	}
	if err := d.checkOwner(); err != nil {
		return 0, err
	}
	return d.inspect(ctx, databaseURL)
}

// openStore migrates an older store, once it has kept a copy. The caller has claimed the folder.
func (d dataFolder) openStore(ctx context.Context, databaseURL string) (*store.Store, error) {
	format, err := d.inspect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	if format != 0 && format < store.LatestFormat() {
		if _, err := d.keepSafetyCopy(ctx, databaseURL, fmt.Sprint("format-", format)); err != nil {
			return nil, err
		}
	}
	db, err := d.store(databaseURL).Open(ctx)
	if err != nil {
		return nil, databaseFault(err)
	}
	return db, nil
}

func (d dataFolder) keepSafetyCopy(ctx context.Context, databaseURL, label string) (path string, err error) {
	path = d.path("store-" + label + ".jsonl")
	err = durable.Write(path, 0o600, func(w io.Writer) error { return d.store(databaseURL).Dump(ctx, w) })
	if err != nil {
		return "", cannotStart("Ghosty changes its store only after a safety copy, and could not make one: %v.", err).Then("Mend that, then try again.")
	}
	slog.Info("kept a safety copy of the store", "file", path)
	return path, nil
}

// Revert puts a safety copy in the place of a stopped server's store, and returns where it kept what was there.
func Revert(ctx context.Context, config Config, file string) (kept string, err error) {
	folder, err := config.folder()
	if err != nil {
		return "", err
	}
	safetyCopy, err := os.Open(file)
	if err == nil {
		defer safetyCopy.Close()
		err = rehearse(ctx, safetyCopy)
	}
	if err != nil {
		return "", api.Errorf(api.CodeInvalidInput, "%s cannot be used: %v.", file, err).Then("Name one of the files store-*.jsonl in the data folder.")
	}
	if _, err := folder.inspectUsed(ctx, config.DatabaseURL); err != nil {
		return "", err
	}
	release, err := folder.claim()
	if err != nil {
		return "", err
	}
	defer release()

	if kept, err = folder.keepSafetyCopy(ctx, config.DatabaseURL, "before-revert-"+time.Now().UTC().Format("20060102T150405Z")); err != nil {
		return "", err
	}
	// From here on it is seen through, or there would be no store.
	ctx = context.WithoutCancel(ctx)
	if err := folder.store(config.DatabaseURL).Clear(ctx); err != nil {
		return "", err
	}
	return kept, folder.store(config.DatabaseURL).Load(ctx, safetyCopy)
}

// rehearse loads a safety copy into a database that it then throws away, and rewinds the file.
func rehearse(ctx context.Context, safetyCopy *os.File) error {
	dir, err := os.MkdirTemp("", "ghosty-revert")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := (store.Location{File: filepath.Join(dir, databaseFile)}).Load(ctx, safetyCopy); err != nil {
		return err
	}
	_, err = safetyCopy.Seek(0, io.SeekStart)
	return err
}

// openVault makes a key only for a store with nothing sealed in it. A new one would open none of that.
func (d dataFolder) openVault(ctx context.Context, db *store.Store) (*vault.Vault, error) {
	if _, err := os.Stat(d.path(keyFile)); errors.Is(err, fs.ErrNotExist) {
		if sealed, err := db.HasSealed(ctx); err != nil {
			return nil, databaseFault(err)
		} else if sealed {
			return nil, cannotStart("The file %s is missing, and the store holds secrets that only it opens.", d.path(keyFile)).
				Then("Put that file back, or restore a backup into an empty folder.")
		}
	}
	return vault.Load(d.path(keyFile))
}
