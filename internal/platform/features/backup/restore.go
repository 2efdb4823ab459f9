package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/data"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Target is an empty platform that is not serving.
type Target struct {
	Store  store.Location
	Runner runner.Runner
	Data   *data.Service
	// These folders are made.
	Repos, Toolchains, Certificates string
	// KeepDatabases leaves the apps' databases that are still in the operator's cluster as they are. Otherwise they stop the restore.
	KeepDatabases bool
	// SkipDatabases are the ids of those to leave out.
	SkipDatabases []string
}

type restoring struct {
	Target
	*reader
	// databases are those to load, by id, and loaded those that it has begun to.
	databases map[string]store.Dataset
	loaded    []store.Dataset
}

// Restore fills the target from an archive that Inspect has passed. If it fails, it takes back what it wrote to databases
// elsewhere. The caller removes the folders.
func (t Target) Restore(ctx context.Context, archive io.Reader) (err error) {
	in, manifest, err := openArchive(archive)
	if err != nil {
		return err
	}
	r := &restoring{Target: t, reader: in, databases: map[string]store.Dataset{}}
	if err := r.checkEmpty(ctx, manifest); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			r.undo(context.WithoutCancel(ctx))
		}
	}()
	for r.current.Name != outcomeName {
		section := strings.TrimSuffix(r.current.Name, "/")
		if err := r.restoreSection(ctx, section); err != nil {
			return fmt.Errorf("restore %s: %w", section, err)
		}
		for _, err := range r.entries(section) {
			if err != nil {
				return err
			}
		}
	}

	db, err := r.Store.Open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if manifest.Toolchains == r.Toolchains {
		return nil
	}
	return db.MoveToolchains(ctx, manifest.Toolchains+string(filepath.Separator), r.Toolchains+string(filepath.Separator))
}

func (r *restoring) checkEmpty(ctx context.Context, manifest Manifest) error {
	if format, err := r.Store.Format(ctx); err != nil {
		return err
	} else if format != 0 {
		return api.Errorf(CodeNotEmpty, "The database of --database-url holds a Ghosty platform already, and a restore replaces nothing.").
			Then("Make a new database, and name that.")
	}
	for _, listed := range manifest.Databases {
		database := listed.dataset()
		exists, err := r.Data.ExistsOutside(ctx, database)
		switch {
		case err != nil:
			return err
		case slices.Contains(r.SkipDatabases, database.ID):
		case !exists:
			r.databases[database.ID] = database
		case !r.KeepDatabases:
			return api.Errorf(CodeNotEmpty, "The cluster of --app-postgres-url still holds these apps' databases, and a restore replaces nothing.").
				Then("If the old server is gone for good, add --keep-app-databases to go on using them. Otherwise name another cluster.")
		}
	}
	return nil
}

func (r *restoring) undo(ctx context.Context) {
	var err error
	for _, database := range r.loaded {
		if exists, _ := r.Data.ExistsOutside(ctx, database); exists {
			err = errors.Join(err, r.Data.Unload(ctx, database))
		}
	}
	if r.Store.URL != "" {
		err = errors.Join(err, r.Store.Clear(ctx))
	}
	if err != nil {
		slog.Error("take back a failed restore", "error", err)
	}
}

// restoreSection leaves the names in a section to those who write it, all of whom keep within their folder.
func (r *restoring) restoreSection(ctx context.Context, section string) error {
	parts := strings.Split(section, "/")
	is := func(kind string, names int) bool { return parts[0] == kind && len(parts) == 1+names }
	switch {
	case r.current.Typeflag != tar.TypeDir || !strings.HasSuffix(r.current.Name, "/") || !fs.ValidPath(section) || !filepath.IsLocal(section):
	case is(storeSection, 0):
		return r.Store.Load(ctx, r.joined(section))
	case is(reposSection, 1):
		return writeFolder(ctx, filepath.Join(r.Repos, parts[1]+".git"), withoutLinks(r.entries(section)))
	case is(databasesSection, 1):
		return r.loadDatabase(ctx, parts[1], r.joined(section))
	case is(volumesSection, 2):
		return r.Runner.WriteVolume(ctx, parts[1], parts[2], r.entries(section))
	case is(layersSection, 2):
		if err := r.Runner.WriteLayer(ctx, parts[1], parts[2], r.entries(section)); err != nil {
			return err
		}
		return r.Runner.SyncLayers(ctx, parts[1], parts[2])
	case is(toolchainsSection, 0):
		return writeFolder(ctx, r.Toolchains, r.entries(section))
	case is(certificatesSection, 0):
		return writeFolder(ctx, r.Certificates, withoutLinks(r.entries(section)))
	}
	return errors.New("a backup has no such part")
}

func (r *restoring) loadDatabase(ctx context.Context, id string, dump io.Reader) error {
	database, wanted := r.databases[id]
	if !wanted {
		return nil
	}
	r.loaded = append(r.loaded, database)
	if err := r.Data.Load(ctx, database, dump); err != nil {
		return api.Errorf(CodeFailed, "The restore was taken back, because the database %s could not be loaded: %.500v", id, err).
			Then("Mend that, such as by installing PostgreSQL or an extension, and restore again. To restore everything else, add --skip-database %s.", id)
	}
	return nil
}

// withoutLinks refuses a link in a folder that the server later writes to without looking out for one.
func withoutLinks(entries iter.Seq2[runner.Entry, error]) iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		for entry, err := range entries {
			if entry.Mode&fs.ModeSymlink != 0 {
				err = fmt.Errorf("%q is a link", entry.Path)
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

// writeFolder fills one of the server's own folders, durably.
func writeFolder(ctx context.Context, dir string, entries iter.Seq2[runner.Entry, error]) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := disk.WriteTree(ctx, dir, entries); err != nil {
		return err
	}
	return durable.SyncTree(dir)
}
