package repos

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"time"
)

// Archive writes some of the files that FS returned as a .tar.gz.
func Archive(ctx context.Context, w io.Writer, files fs.FS, paths []string) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	archive := tar.NewWriter(compressed)
	now := time.Now()
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return err
		}
		info, err := fs.Lstat(files, path)
		if err != nil {
			return err
		}
		content, err := contentOf(files, path, info.Mode())
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path, Mode: int64(info.Mode().Perm()), Size: int64(len(content)), ModTime: now}
		if info.Mode()&fs.ModeSymlink != 0 {
			header = &tar.Header{Name: path, Typeflag: tar.TypeSymlink, Linkname: string(content), Mode: 0o777, ModTime: now}
			content = nil
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return compressed.Close()
}
