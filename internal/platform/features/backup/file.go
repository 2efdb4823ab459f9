package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// WriteFile encrypts the archive that open returns into a file, to age public keys or else with the passphrase.
func WriteFile(ctx context.Context, file string, keys []string, open func() (io.ReadCloser, error)) (contents Contents, err error) {
	recipients, err := Recipients(keys, Passphrase())
	if err != nil {
		return contents, err
	}
	if err := checkReplaceable(file); err != nil {
		return contents, err
	}
	err = durable.Write(file, 0o600, func(w io.Writer) error {
		return Seal(w, recipients, func(sealed io.Writer) error {
			archive, err := open()
			if err != nil {
				return err
			}
			defer archive.Close()
			contents, err = Inspect(io.TeeReader(archive, sealed))
			return err
		})
	})
	switch {
	case ctx.Err() != nil && err != nil:
		return contents, ctx.Err()
	case err != nil && api.CodeOf(err) == "":
		return contents, api.Errorf(CodeFailed, "The backup failed, and %s was not written: %v.", file, err).
			Then("Mend that, then back up again. The server's log may say more.")
	case err == nil && len(contents.Omissions) > 0:
		return contents, Incomplete(file, contents.Omissions)
	}
	return contents, err
}

// checkReplaceable lets a backup take the place of an earlier one, and of nothing else.
func checkReplaceable(file string) error {
	info, err := os.Stat(file)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if info.Mode().IsRegular() {
		if existing, err := os.Open(file); err == nil {
			defer existing.Close()
			if LooksSealed(existing) {
				return nil
			}
		}
	}
	return api.Errorf(CodeFailed, "%s exists, and is not an earlier backup.", file).Then("Name a new file, such as %s.", filepath.Join(filepath.Dir(file), "ghosty.backup"))
}

// OpenFile reads a backup through once, so that a restore writes nothing from a damaged one. Read passes on its archive.
func OpenFile(ctx context.Context, name, identityFile string) (contents Contents, read func(use func(io.Reader) error) error, err error) {
	identities, err := Identities(identityFile, Passphrase())
	if err != nil {
		return contents, nil, err
	}
	read = func(use func(archive io.Reader) error) error {
		file, err := os.Open(name)
		if err != nil {
			return api.Errorf(api.CodeNotFound, "The backup %s cannot be opened: %v.", name, errors.Unwrap(err)).Then("Check its name, and that this user may read it.")
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { file.Close() })()
		err = Unseal(file, identities, use)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	}

	err = read(func(archive io.Reader) (err error) {
		contents, err = Inspect(archive)
		return cmp.Or(contents.CheckVersion(), err)
	})
	if err != nil && api.CodeOf(err) == "" && ctx.Err() == nil {
		err = api.Errorf(CodeUnusable, "%s is not a whole backup: it is cut short, damaged, or another kind of file (%.200v).", name, err).
			Then("Copy it again, or use an earlier one. Nothing was restored.")
	}
	return contents, read, err
}
