package datadir

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
)

// CodeNotEmpty refuses a restore into a folder that holds something.
const CodeNotEmpty api.Code = "NOT_EMPTY"

// contents lists what is in the folder, apart from what a new file system starts with.
func (d Dir) contents() (names []string, err error) {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// CheckEmpty refuses a folder that holds anything besides these.
func (d Dir) CheckEmpty(besides ...string) error {
	names, err := d.contents()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return d.unwritable(err)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(besides, name) }) {
		return api.Errorf(CodeNotEmpty, "The folder %s is not empty, and a restore replaces nothing.", d).
			Then("Name a new or empty folder with --data.")
	}
	return nil
}

// Fill has a restore write the folder, which must be empty or missing. If that fails, it is left as it was.
func (d Dir) Fill(restore func() error) error {
	_, missing := os.Stat(string(d))
	release, err := d.Claim()
	if err != nil {
		return err
	}
	defer release()
	// A server may have come and gone while the backup was being checked.
	if err := d.CheckEmpty(lockFile); err != nil {
		return err
	}

	if err = durable.WriteFile(d.Path(restoringFile), nil, 0o600); err == nil {
		err = restore()
	}
	if err == nil {
		return errors.Join(os.Remove(d.Path(restoringFile)), durable.SyncDir(string(d)))
	}

	names, _ := d.contents()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == restoringFile }) {
		disk.RemoveTree(d.Path(name))
	}
	os.Remove(d.Path(restoringFile))
	if missing != nil {
		os.Remove(string(d))
	}
	return err
}
