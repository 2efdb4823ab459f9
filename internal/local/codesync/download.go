package codesync

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"fmt"
	"io"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// download fetches some files of a commit, and returns the temporary file that holds each.
// No name or mode in the archive reaches the disk, and each content must have the id that was listed.
func (w *workdir) download(ctx context.Context, commit string, files gitobj.Files, paths []string) (map[string]string, error) {
	temps := make(map[string]string, len(paths))
	for len(paths) > 0 {
		// JSON may spell a byte with six.
		count, size := 0, 0
		for ; count < len(paths) && size < api.MaxInput/8; count++ {
			size += len(paths[count]) + len(`"",`)
		}
		in := api.DownloadCodeInput{AppRef: w.app, Commit: commit, Paths: paths[:count]}
		archive, err := client.Call(ctx, w.client, api.DownloadCode, in)
		if err != nil {
			return nil, err
		}
		err = w.unpack(archive.Body, in.Paths, files, temps)
		archive.Body.Close()
		if err != nil {
			return nil, fmt.Errorf("download code: %w", err)
		}
		paths = paths[count:]
	}
	return temps, nil
}

// unpack expects the files in the order asked for, which is sorted.
func (w *workdir) unpack(body io.Reader, paths []string, files gitobj.Files, temps map[string]string) error {
	uncompressed, err := gzip.NewReader(body)
	if err != nil {
		return err
	}
	archive := tar.NewReader(uncompressed)
	for _, path := range paths {
		header, err := archive.Next()
		if err != nil {
			return err
		}
		content := []byte(header.Linkname)
		if header.Typeflag != tar.TypeSymlink {
			if content, err = io.ReadAll(io.LimitReader(archive, api.MaxFileSize)); err != nil {
				return err
			}
		}
		if gitobj.BlobID(content) != files[path].ID {
			return fmt.Errorf("%q arrived damaged", path)
		}
		temps[path] = w.tempName()
		if err := w.root.WriteFile(temps[path], content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
