package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/ghosty/ghosty/api"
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
