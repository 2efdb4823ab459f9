package workflow

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/migrate"
)

// renumberMigrations moves the folder's unapplied migrations after those that the live database has had, or is about
// to have from what was just pulled. Otherwise two people who each made the next one could both ship nothing.
func renumberMigrations(ctx context.Context, t *Target, pulled *codesync.Pulled) error {
	root, err := os.OpenRoot(t.Folder.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files, _ := migrate.Read(root.FS()) // A deploy says what is wrong with them.
	if len(files) < 2 {
		return nil
	}
	live, err := On(ctx, t, api.ListTables, api.ListTablesInput{})
	if code := api.CodeOf(err); code == api.CodeNoDatabase || code == api.CodeNoAccess {
		return nil
	} else if err != nil {
		pulled.Notes = append(pulled.Notes, fmt.Sprintf("The order of the migrations was not checked against the live database: %v", err))
		return nil
	}
	if len(live.Migrations) == 0 {
		return nil // Another tool may keep its files there, and a list of their names.
	}

	settled := live.Migrations
	for _, file := range files {
		added := slices.Contains(pulled.Changed, api.FileChange{Path: file.Path, Status: api.FileAdded})
		if added && migrate.Renumber([]migrate.File{file}, settled) == nil {
			settled = append(settled, file.Path)
		}
	}
	for _, renaming := range migrate.Renumber(files, settled) {
		if err := root.Rename(renaming.From, renaming.To); err != nil {
			return fmt.Errorf("renumber %s: %w", renaming.From, err)
		}
		pulled.Notes = append(pulled.Notes, fmt.Sprintf("%s was never applied, and is now %s, so that it comes after those that were.", renaming.From, renaming.To))
	}
	return nil
}
