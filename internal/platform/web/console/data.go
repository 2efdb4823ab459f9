package console

import (
	"fmt"
	"path"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/api"
)

// tableView is an app's database, with the answer to a query if one was made.
type tableView struct {
	api.TableList
	sql  string
	rows *api.Rows
}

func (v *visit) dataRef() api.DataRef { return api.DataRef{AppRef: v.appRef()} }

func showTables(v *visit) error {
	tables, err := ask(v, api.ListTables, v.dataRef())
	if code := api.CodeOf(err); code == api.CodeNoDatabase || code == api.CodeNotDeployed {
		return v.render(noDataPage(v, "Tables", noDatabase))
	} else if err != nil {
		return err
	}
	return v.render(tablesPage(v, tableView{TableList: tables, sql: v.typed("query", "sql", "")}))
}

// runQuery asks for the tables at the same time, since each call starts a process in the app's sandbox.
func runQuery(v *visit) error {
	view := tableView{sql: v.field("sql"), rows: &api.Rows{}}
	var both errgroup.Group
	both.Go(func() (err error) {
		view.TableList, err = ask(v, api.ListTables, v.dataRef())
		return err
	})
	both.Go(func() (err error) {
		*view.rows, err = ask(v, api.QueryData, api.QueryInput{DataRef: v.dataRef(), SQL: view.sql})
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	return v.render(tablesPage(v, view))
}

// cellText writes a number in full, where fmt would use an exponent.
func cellText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func showSnapshots(v *visit) error {
	list, err := ask(v, api.ListSnapshots, v.appRef())
	if err != nil {
		return err
	}
	if len(list.Snapshots) == 0 && v.app.Database == "" {
		return v.render(noDataPage(v, "Snapshots", noDatabase))
	}
	return v.render(snapshotsPage(v, list.Snapshots))
}

func takeSnapshot(v *visit) error {
	return act(v, api.TakeSnapshot, v.appRef(), "The snapshot is taken.")
}

func restoreSnapshot(v *visit) error {
	restored, err := ask(v, api.RestoreSnapshot, api.RestoreInput{
		SnapshotRef: api.SnapshotRef{AppRef: v.appRef(), SnapshotID: v.field("snapshot")}, Confirmation: v.confirmation(),
	})
	if err != nil {
		return err
	}
	if restored.UndoID == "" {
		return v.done("The data is restored.")
	}
	return v.done("The data is restored. What it replaced is the newest snapshot.")
}

func downloadSnapshot(v *visit) error {
	id, ending := v.r.PathValue("snapshot"), ".sqlite"
	if v.query("engine") == "postgres" {
		ending = ".dump"
	}
	return download(v, api.DownloadSnapshot, api.SnapshotRef{AppRef: v.appRef(), SnapshotID: id}, v.app.Name+"-"+id+ending)
}

func showFiles(v *visit) error {
	if !v.app.FileStorage {
		return v.render(noDataPage(v, "Files", "This app has no file storage. If it should keep uploads, ask your assistant to turn on `fileStorage`."))
	}
	list, err := ask(v, api.ListStoredFiles, api.ListStoredFilesInput{DataRef: v.dataRef(), Folder: v.query("folder"), Cursor: v.query("cursor")})
	if err != nil {
		return err
	}
	return v.render(filesPage(v, list))
}

func downloadFile(v *visit) error {
	return download(v, api.DownloadStoredFile, api.StoredFileRef{DataRef: v.dataRef(), Path: v.query("path")}, path.Base(v.query("path")))
}
