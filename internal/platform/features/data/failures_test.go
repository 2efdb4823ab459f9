package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/problem"
)

func (f *fixture) refused(code api.Code, says string) func(any, error) {
	return func(_ any, err error) {
		f.t.Helper()
		if api.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
			f.t.Errorf("got %v, want %s with %q", err, code, says)
		}
	}
}

// sabotaged runs a command in place of every task, or refuses it.
type sabotaged struct {
	runner.Runner
	command     string
	outOfMemory bool
}

type starved struct{ runner.Process }

func (p starved) Exit() runner.Exit {
	p.Process.Exit()
	return runner.Exit{Code: 137, OutOfMemory: true}
}

func (r sabotaged) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	if r.command == "" {
		return nil, &problem.Problem{Cause: "This runner has no place for SQLite.", Next: "Use PostgreSQL."}
	}
	spec.Task, spec.Command = nil, r.command
	process, err := r.Runner.Start(ctx, spec)
	if r.outOfMemory {
		return starved{process}, err
	}
	return process, err
}

func TestATaskThatDiesIsExplainedAndNoSnapshotIsClaimed(t *testing.T) {
	f := newFixture(t)
	real, query := f.Runner, api.QueryInput{SQL: "SELECT 1"}
	f.Runner = sabotaged{Runner: real}
	f.refused(api.CodeNoDatabase, "no place for SQLite")(f.query(t.Context(), f.call, query))
	f.Runner = sabotaged{real, "true", true}
	f.refused(api.CodeQueryFailed, "ran out of memory")(f.query(t.Context(), f.call, query))
	f.Runner = sabotaged{real, "sleep 60", false}
	if _, err := f.runTask(t.Context(), runner.Spec{Owner: f.live.AppID}, time.Millisecond, task.Request{}); !strings.Contains(fmt.Sprint(err), "was stopped after") {
		t.Errorf("a task past its time gave %v", err)
	}

	f.Runner = sabotaged{real, "echo a bug >&2; exit 2", false}
	if err := f.recordChanges(t.Context(), f.dataset(store.KindSQLite)); !strings.Contains(fmt.Sprint(err), "a bug") || !strings.Contains(f.list().Note, "server's log") {
		t.Errorf("got %v and %+v", err, f.list())
	}
	// One that dies after it has fixed its moment has let the deploy go on.
	f.Runner = sabotaged{real, "echo; sleep 0.2; exit 2", false}
	promised, err := f.recordMeanwhile(t.Context(), store.Snapshot{Reason: api.SnapshotBeforeMigration}, f.dataset(store.KindSQLite))
	storetest.Check(t, err)
	f.refused(api.CodeNotFound, "no snapshot")(f.restoreTo(promised.ID))
}

func TestASnapshotThatADeployNamedIsFinishedBeforeTheServerStops(t *testing.T) {
	f := newFixture(t)
	promised, err := f.recordMeanwhile(t.Context(), store.Snapshot{Reason: api.SnapshotBeforeMigration}, f.dataset(store.KindSQLite))
	storetest.Check(t, err)
	f.Close()
	if kept := f.snapshots(); len(kept) != 1 || kept[0].ID != promised.ID || kept[0].CreatedAt != promised.CreatedAt {
		t.Errorf("promised %+v, and kept %+v", promised, kept)
	}
}

func TestThePastIsRefusedWhereThereIsNone(t *testing.T) {
	f := newFixture(t)
	query := func(in api.QueryInput) (api.Rows, error) {
		in.SQL = "SELECT 1"
		return f.query(t.Context(), f.call, in)
	}
	f.refused(api.CodeNotFound, "does not go back")(query(api.QueryInput{At: "0s"}))
	f.refused(api.CodeNoDatabase, "has no files")(f.restore(t.Context(), f.call, api.RestoreInput{At: "0s", Only: "files"}))
	id := f.take()
	ofPreview := api.QueryInput{At: id}
	ofPreview.Preview = "try"
	f.refused(api.CodeInvalidInput, "no history")(query(ofPreview))
	f.refused(api.CodeNotFound, "holds no files")(f.restore(t.Context(), f.call, api.RestoreInput{At: id, Only: "files"}))

	f.damage(historyVolume)
	f.refused(api.CodeSnapshotFailed, "damaged")(query(api.QueryInput{At: id}))
	f.refused(api.CodeSnapshotFailed, "damaged")(f.downloadSnapshot(t.Context(), f.call, api.SnapshotRef{SnapshotID: id}))
	if left := f.datasets(); len(left) != 1 {
		t.Errorf("left %+v", left)
	}
}

func TestSnapshotsArePaged(t *testing.T) {
	f := newFixture(t)
	first := f.take()
	f.take()
	var in api.ListSnapshotsInput
	in.Limit = 1
	page, err := f.listSnapshots(t.Context(), f.call, in)
	storetest.Check(t, err)
	in.Cursor = page.NextCursor
	if page, err = f.listSnapshots(t.Context(), f.call, in); err != nil || len(page.Snapshots) != 1 || page.Snapshots[0].ID != first || page.NextCursor != "" {
		t.Errorf("%+v, %v", page, err)
	}
	in.Cursor = "yesterday"
	f.refused(api.CodeInvalidInput, "cursor")(f.listSnapshots(t.Context(), f.call, in))
}

func TestAnUndeleteSaysWhatItCouldNotBringBack(t *testing.T) {
	f := newFixture(t)
	f.call.App.Config.V.Database = appconfig.SQLite
	undelete := func(says string) error {
		var result api.UndeletedApp
		err := f.undelete(t.Context(), f.call, &result)
		if got := strings.Join(result.Notes, " "); !strings.Contains(got, says) || says == "" && got != "" {
			t.Errorf("it said %q, want %q", got, says)
		}
		return err
	}
	lose := func() { storetest.Check(t, f.remove(t.Context(), f.dataset(store.KindSQLite))) }
	f.pass()
	storetest.Check(t, undelete("")) // An earlier try got this far.
	lose()
	storetest.Check(t, undelete("as it was at"))
	f.expectNotes("[[first]]")
	lose()
	f.damage(historyVolume)
	f.refused(api.CodeSnapshotFailed, "damaged")(nil, undelete(""))
	storetest.Check(t, f.removeSnapshot(t.Context(), f.snapshots()...))
	storetest.Check(t, undelete("starts empty"))
}

func TestADumpGoesWithItsSnapshotAndOneThatACrashLeftGoesADayLater(t *testing.T) {
	f := newFixture(t)
	database, dumps := f.dataset(store.KindSQLite), dumpEngine{f.Service}
	dump := func(age time.Duration) string {
		file, _, err := dumps.record(t.Context(), database, store.Snapshot{}, false)
		if err == nil {
			err = os.Chtimes(filepath.Join(f.volumes, snapshotVolume, file), time.Time{}, time.Now().Add(-age))
		}
		storetest.Check(t, err)
		return file
	}
	expectDumps := func(want int) {
		t.Helper()
		storetest.Check(t, f.ExpireHistory(t.Context()))
		if left, _ := os.ReadDir(filepath.Join(f.volumes, snapshotVolume)); len(left) != want {
			t.Fatalf("left %v, want %d", left, want)
		}
	}
	kept := store.Snapshot{ID: store.NewID("snap"), AppID: f.live.AppID, Kind: store.KindSQLite, Method: methodDump, Ref: dump(2 * day), CreatedAt: store.Now()}
	storetest.Check(t, f.DB.AddSnapshot(t.Context(), kept))
	dump(2 * day)
	dump(time.Hour)
	expectDumps(2)
	download, err := f.downloadSnapshot(t.Context(), f.call, api.SnapshotRef{SnapshotID: kept.ID})
	if storetest.Check(t, err); !strings.Contains(readAll(t, download), "first") {
		t.Error("the download lacks the rows")
	}

	f.damage("sqlite-*")
	if _, _, err := dumps.record(t.Context(), database, store.Snapshot{}, false); err == nil {
		t.Error("a damaged database was dumped")
	}
	expectDumps(2)
	storetest.Check(t, f.drop(t.Context(), []store.Snapshot{kept}))
	expectDumps(1)
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

func TestAnUploadThatARestoreOvertakesIsNotCalledKept(t *testing.T) {
	f := newFixture(t)
	f.Room = func(context.Context, string, string) (int64, error) { return 1 << 20, nil }
	f.dataset(store.KindFiles)
	if list, err := f.listFiles(t.Context(), f.call, api.ListStoredFilesInput{}); err != nil || len(list.Files) > 0 {
		t.Errorf("%+v, %v", list, err)
	}
	in := api.UploadStoredFileInput{}
	in.Path = "customers.csv"
	f.refused(api.CodeInvalidInput, "has no file")(f.uploadFile(t.Context(), f.call, in))
	in.Content = readerFunc(func([]byte) (int, error) {
		_, err := f.replace(t.Context(), f.live, store.KindFiles, nil)
		storetest.Check(t, err)
		return 0, io.EOF
	})
	f.refused(api.CodeBusy, "during the upload")(f.uploadFile(t.Context(), f.call, in))
	f.storeFile("one")
	f.refused(api.CodeNotFound, "folder")(f.listFiles(t.Context(), f.call, api.ListStoredFilesInput{Folder: "missing"}))
}

func TestAnUploadReplacesADatabaseOnlyWhileTheAppIsPausedAndDropsItsJournal(t *testing.T) {
	f := newFixture(t)
	f.Room = func(context.Context, string, string) (int64, error) { return 1 << 20, nil }
	f.storeFile("SQLite format 3\x00old")
	journal := filepath.Join(f.volumes, f.dataset(store.KindFiles).ID, "file-wal")
	storetest.Check(t, os.WriteFile(journal, []byte("old pages"), 0o644))
	in := api.UploadStoredFileInput{}
	in.Path, in.Content = "file", strings.NewReader("new")
	f.refused(api.CodeBusy, "SQLite database")(f.uploadFile(t.Context(), f.call, in))

	f.call.App.PausedAt = store.Now()
	_, err := f.uploadFile(t.Context(), f.call, in)
	storetest.Check(t, err)
	f.expectFile("new")
	if _, err := os.Stat(journal); err == nil {
		t.Error("the old journal is still there")
	}
}

// interrupted removes a volume, and then fails as if its caller had left.
type interrupted struct{ runner.Runner }

func (r interrupted) RemoveVolume(ctx context.Context, owner, name string) error {
	return errors.Join(r.Runner.RemoveVolume(ctx, owner, name), context.Canceled)
}

func TestACopyOfThePastThatWasHalfRemovedIsMadeAgain(t *testing.T) {
	f := newFixture(t)
	id, real := f.take(), f.Runner
	f.expectNotesAt(id, "[[first]]")
	f.Runner = interrupted{real}
	if f.removePastCopies(t.Context(), 0) == nil {
		t.Fatal("the removal was not cut short")
	}
	f.Runner = real
	f.expectNotesAt(id, "[[first]]")
}
