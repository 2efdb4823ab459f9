// Package folder finds an app's folder on a builder's computer, and reads and writes its config and its link.
package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

// Folder is a folder with app.config.json at its top.
type Folder struct {
	// Dir is an absolute path.
	Dir string
}

// Find returns the app folder that dir is, or is inside of. If there is none, the error is NOT_AN_APP_FOLDER.
func Find(dir string) (Folder, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return Folder{}, fmt.Errorf("find app folder: %w", err)
	}
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		// A mistyped folder must not resolve to the app around it.
		return Folder{}, api.Errorf(api.CodeNotAnAppFolder, "There is no folder %s.", start).Then("Check the folder's path.")
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, appconfig.FileName)); err == nil && !TooWide(dir) {
			return Folder{Dir: dir}, nil
		}
	}
	return Folder{}, api.Errorf(api.CodeNotAnAppFolder, "%s is not an app folder: it has no %s, and is not inside a folder that has.", start, appconfig.FileName).
		Then("Go to the app's folder (a tool takes it as dir), make one with `ghosty init NAME`, or get one with `ghosty clone APP`.")
}

// TooWide reports whether dir is the home folder or holds it. Such a folder is never an app: a deploy would upload all that a person has.
func TooWide(dir string) bool {
	if dir == filepath.Dir(dir) {
		return true
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for ; home != filepath.Dir(home); home = filepath.Dir(home) {
		if other, err := os.Stat(home); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return false
}

// ConfigText returns app.config.json as it was saved.
func (f Folder) ConfigText() ([]byte, error) {
	file, err := os.Open(filepath.Join(f.Dir, appconfig.FileName))
	if err != nil {
		return nil, fmt.Errorf("read config: %w", err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, appconfig.MaxSize+1))
}

// Config reads and checks app.config.json. A mistake in it is CONFIG_INVALID.
func (f Folder) Config() (appconfig.Config, error) {
	text, err := f.ConfigText()
	if err != nil {
		return appconfig.Config{}, err
	}
	config, err := appconfig.Parse(text)
	return config, appconfig.Explain(api.CodeConfigInvalid, err)
}

// SetConfig sets one key of app.config.json, and keeps the rest of the file as it is.
func (f Folder) SetConfig(key, value string) error {
	text, err := f.ConfigText()
	if err != nil {
		return err
	}
	if text, err = appconfig.SetString(text, key, value); err != nil {
		return err
	}
	if err := atomic.WriteFile(filepath.Join(f.Dir, appconfig.FileName), strings.NewReader(string(text))); err != nil {
		return fmt.Errorf("write config: %w", err)
	}
	return nil
}

// StateName is the folder, inside an app's, for what belongs to this computer alone. It is never shipped.
const StateName = ".ghosty"

// StateDir makes sure that .ghosty/ exists and that git ignores it, and returns its path.
func (f Folder) StateDir() (string, error) {
	dir := filepath.Join(f.Dir, StateName)
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Lstat(ignore); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.WriteFile(ignore, []byte("*\n"), 0o644)
}
