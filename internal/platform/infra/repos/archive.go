package repos

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// version returns a commit's files. An empty name stands for main's latest, and an app never shipped has no files.
func (s *Store) version(ctx context.Context, appID, name string) (commit string, files gitobj.Files, err error) {
	if commit = name; commit == "" {
		if commit, err = s.Head(ctx, appID); err != nil {
			return "", nil, err
		}
	}
	files, err = s.Files(ctx, appID, commit)
	return commit, files, err
}

// List describes the files of a commit, by default main's latest.
func (s *Store) List(ctx context.Context, appID, commit string) (api.FileList, error) {
	commit, files, err := s.version(ctx, appID, commit)
	list := api.FileList{Commit: commit, Files: make([]api.File, 0, len(files))}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := files[path]
		list.Files = append(list.Files, api.File{Path: path, Mode: strconv.FormatUint(uint64(file.Mode), 8), ID: file.ID.String()})
	}
	return list, err
}

// Archive streams files of a commit as a .tar.gz. By default they are all the files of main's latest.
func (s *Store) Archive(ctx context.Context, appID, commit string, paths []string) (io.ReadCloser, error) {
	commit, files, err := s.version(ctx, appID, commit)
	if err != nil {
		return nil, err
	}
	if paths = slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) == 0 {
		paths = slices.Sorted(maps.Keys(files))
	}
	for _, path := range paths {
		if !files[path].Exists() {
			return nil, api.Errorf(api.CodeNotFound, "That commit has no file %.200q.", path).Then("The list_files operation lists them.")
		}
	}
	source, err := s.FS(appID, commit)
	if err != nil {
		return nil, err
	}
	body, archive := io.Pipe()
	go func() { archive.CloseWithError(writeArchive(ctx, archive, source, paths)) }()
	return body, nil
}

func writeArchive(ctx context.Context, w io.Writer, files fs.FS, paths []string) error {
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
