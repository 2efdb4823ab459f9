package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/local/folder"
)

// Saved is a download that is now a file on this computer.
type Saved struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

// Save writes an operation's download to a new file that only this user can read. It leaves no part of a failed one.
func Save[In any](ctx context.Context, e Env, op api.Op[In, api.Download], in In, name string) (Saved, error) {
	path, err := e.Path(name)
	if err != nil {
		return Saved{}, err
	}
	download, err := Call(ctx, e, op, in)
	if err != nil {
		return Saved{}, err
	}
	defer download.Body.Close()
	if err := checkStaysHere(ctx, path); err != nil {
		return Saved{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return Saved{}, api.Errorf(api.CodeInvalidInput, "%s is there already, and was left as it is.", path).Then("Name another file.")
	} else if err != nil {
		return Saved{}, fmt.Errorf("save download: %w", err)
	}
	size, err := io.Copy(file, download.Body)
	if err := errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
		return Saved{}, fmt.Errorf("save download: %w", err)
	}
	return Saved{File: path, Bytes: size}, nil
}

// checkStaysHere keeps an app's data out of code, where the next deploy would put it in a history that is never pruned.
func checkStaysHere(ctx context.Context, path string) error {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return api.Errorf(api.CodeInvalidInput, "There is no folder %s. Nothing was saved.", filepath.Dir(path)).Then("Make it first, or name a file in another.")
	} else if err != nil {
		return fmt.Errorf("save download: %w", err)
	}
	app, err := folder.Find(dir)
	if err != nil {
		return nil // No app is around it.
	}
	name, err := filepath.Rel(app.Dir, filepath.Join(dir, filepath.Base(path)))
	if err != nil {
		return fmt.Errorf("save download: %w", err)
	}
	if ships, err := codesync.WouldShip(ctx, app.Dir, filepath.ToSlash(name)); err != nil || !ships {
		return err
	}
	return api.Errorf(api.CodeInvalidInput, "%s is in an app's folder, where the next deploy would ship it. Nothing was saved.", path).
		Then("Name a file outside %s, or one that its .gitignore lists.", app.Dir)
}
