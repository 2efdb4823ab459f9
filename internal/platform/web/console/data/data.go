// Package data has the pages of an app's database, snapshots and stored files.
package data

import (
	"fmt"
	"path"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

// tableView is an app's database, with the answer to a query if one was made.
type tableView struct {
	api.TableList
	sql  string
	rows *api.Rows
}

func dataRef(r *page.Request) api.DataRef { return api.DataRef{AppRef: r.AppRef()} }

func ShowTables(r *page.Request) error {
	tables, err := page.Call(r, api.ListTables, api.ListTablesInput{DataRef: dataRef(r)})
	if code := api.CodeOf(err); code == api.CodeNoDatabase || code == api.CodeNotDeployed {
		return r.Render(noDataPage(r, "Tables", noDatabase))
	} else if err != nil {
		return err
	}
	return r.Render(tablesPage(r, tableView{TableList: tables, sql: r.Submitted("query", "sql", "")}))
}

// RunQuery asks for the tables at the same time, since each call starts a process in the app's sandbox.
func RunQuery(r *page.Request) error {
	view := tableView{sql: r.Field("sql"), rows: &api.Rows{}}
	var both errgroup.Group
	both.Go(func() (err error) {
		view.TableList, err = page.Call(r, api.ListTables, api.ListTablesInput{DataRef: dataRef(r)})
		return err
	})
	both.Go(func() (err error) {
		*view.rows, err = page.Call(r, api.QueryData, api.QueryInput{DataRef: dataRef(r), SQL: view.sql})
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	return r.Render(tablesPage(r, view))
}

// cellText writes a number in full, where fmt would use an exponent.
func cellText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func ShowSnapshots(r *page.Request) error {
	list, err := page.Call(r, api.ListSnapshots, api.ListSnapshotsInput{AppRef: r.AppRef()})
	if err != nil {
		return err
	}
	if len(list.Snapshots) == 0 && r.App.Database == "" {
		return r.Render(noDataPage(r, "Snapshots", noDatabase))
	}
	return r.Render(snapshotsPage(r, list.Snapshots))
}

func TakeSnapshot(r *page.Request) error {
	return page.Submit(r, api.TakeSnapshot, r.AppRef(), "The snapshot is taken.")
}

func RestoreSnapshot(r *page.Request) error {
	restored, err := page.Call(r, api.RestoreSnapshot, api.RestoreInput{
		SnapshotRef: api.SnapshotRef{AppRef: r.AppRef(), SnapshotID: r.Field("snapshot")}, Confirmation: r.Confirmation(),
	})
	if err != nil {
		return err
	}
	if restored.UndoID == "" {
		return r.Reload("The data is restored.")
	}
	return r.Reload("The data is restored. What it replaced is the newest snapshot.")
}

func DownloadSnapshot(r *page.Request) error {
	id, ending := r.HTTP.PathValue("snapshot"), ".sqlite"
	if r.Query("engine") == "postgres" {
		ending = ".dump"
	}
	return page.Download(r, api.DownloadSnapshot, api.SnapshotRef{AppRef: r.AppRef(), SnapshotID: id}, r.App.Name+"-"+id+ending)
}

func ShowFiles(r *page.Request) error {
	if !r.App.FileStorage {
		return r.Render(noDataPage(r, "Files", "This app has no file storage. If it should keep uploads, ask your assistant to turn on `fileStorage`."))
	}
	return page.Show(r, api.ListStoredFiles, api.ListStoredFilesInput{DataRef: dataRef(r), Folder: r.Query("folder"), Cursor: r.Query("cursor")}, filesPage)
}

func DownloadFile(r *page.Request) error {
	return page.Download(r, api.DownloadStoredFile, api.StoredFileRef{DataRef: dataRef(r), Path: r.Query("path")}, path.Base(r.Query("path")))
}
