package workflow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// Upload streams a file of this computer into an app's file storage. A path that names a folder gets the file's own name.
func (e Env) Upload(ctx context.Context, name string, to api.StoredFileRef) (api.UploadedFile, error) {
	local, err := e.Path(name)
	if err != nil {
		return api.UploadedFile{}, err
	}
	file, err := os.Open(local)
	if err != nil {
		return api.UploadedFile{}, api.Errorf(api.CodeInvalidInput, "%s cannot be read: %v.", local, errors.Unwrap(err)).Then("Name a file on this computer first, then its path in the app.")
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return api.UploadedFile{}, api.Errorf(api.CodeInvalidInput, "%s is a folder.", local).Then("Upload its files one at a time, or an archive of it.")
	}
	if to.Path = filepath.ToSlash(to.Path); strings.HasSuffix(to.Path, "/") || to.Path == "." {
		to.Path += "/" + filepath.Base(local)
	}
	return Call(ctx, e, api.UploadStoredFile, api.UploadStoredFileInput{StoredFileRef: to, Upload: api.Upload{Content: file}})
}
