package data

import (
	"path"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowFiles(r *page.Request) error {
	if !r.App.FileStorage {
		return r.Render(noDataPage(r, "Files", "This app has no file storage. If it should keep uploads, ask your assistant to turn on `fileStorage`."))
	}
	return page.Show(r, api.ListStoredFiles, api.ListStoredFilesInput{DataRef: dataRef(r), Folder: r.Query("folder"), Cursor: r.Query("cursor")}, filesPage)
}

func DownloadFile(r *page.Request) error {
	return page.Download(r, api.DownloadStoredFile, api.StoredFileRef{DataRef: dataRef(r), Path: r.Query("path")}, path.Base(r.Query("path")))
}
