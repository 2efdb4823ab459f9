package workspace

import (
	"archive/zip"
	"io"
	"mime"
	"mime/multipart"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

// DropPath is under a workspace's.
const DropPath = "/new/drop"

// Publish passes on one archive or page as it is, and packs a folder's files into an archive as they arrive.
func Publish(r *page.Request, first *multipart.Part, rest *multipart.Reader) error {
	in := api.PublishInput{CreateAppInput: api.CreateAppInput{Name: strings.TrimSpace(r.Field("name"))}, Replace: r.Field("replace") != ""}
	if name := pathOf(first); !strings.Contains(name, "/") && slices.Contains([]string{".zip", ".html", ".htm"}, strings.ToLower(path.Ext(name))) {
		in.FileName, in.Content = name, first
	} else {
		archive, packed := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			packed.CloseWithError(pack(packed, first, rest))
		}()
		defer func() {
			archive.Close()
			<-done
		}()
		in.FileName, in.Content = "folder.zip", archive
	}
	deploy, err := page.Call(r, api.Publish, in)
	if err != nil {
		return err
	}
	if len(deploy.Warnings) == 0 && !deploy.Skipped {
		return r.Redirect(r.AppPath(in.Name) + "/deploys/" + deploy.ID)
	}
	return r.Render(publishedPage(r, in.Name, deploy))
}

// pathOf keeps the folders in a file's name, which Part.FileName drops.
func pathOf(part *multipart.Part) string {
	_, parameters, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	return parameters["filename"]
}

func pack(w io.Writer, part *multipart.Part, rest *multipart.Reader) (err error) {
	archive := zip.NewWriter(w)
	for ; err == nil; part, err = rest.NextPart() {
		if name := pathOf(part); name != "" {
			file, err := archive.CreateHeader(&zip.FileHeader{Name: name})
			if err == nil {
				_, err = io.Copy(file, part)
			}
			if err != nil {
				return err
			}
		}
	}
	if err != io.EOF {
		return err
	}
	return archive.Close()
}
