package dev

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ghosty/ghosty/internal/buildplan"
)

// install fetches the dependencies if they are missing, or if the files that list them have changed since it last looked.
func (s *session) install(ctx context.Context, app App, commands *shell, files *watcher) error {
	dev := app.Plan.Dev
	if dev.Install == "" {
		return nil
	}
	state, err := app.Folder.StateDir()
	if err != nil {
		return fmt.Errorf("install dependencies: %w", err)
	}
	record := filepath.Join(state, "dev-installed")
	recorded, _ := os.ReadFile(record)
	if _, err := os.Stat(filepath.Join(app.Folder.Dir, dev.Installed)); err == nil && string(recorded) == dependencyKey(app) {
		return nil
	}
	s.Report(Event{Name: "installing", Message: "Installing dependencies."})
	defer files.reset() // An install writes its lockfile.
	if err := commands.run(ctx, "install", dev.Install); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(dependencyKey(app)), 0o644)
}

func dependencyKey(app App) string {
	hash := sha256.New()
	for _, name := range buildplan.DependencyFiles() {
		content, _ := os.ReadFile(filepath.Join(app.Folder.Dir, name))
		fmt.Fprintf(hash, "%d %s", len(content), content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
