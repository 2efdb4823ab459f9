package image

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
)

const (
	// whiteout starts the name of an archive's entry that deletes a file of lower layers.
	whiteout = ".wh."
	// Everything is the name whose deletion hides all that lower layers have in its folder.
	Everything = ".wh..opq"
)

// Archive writes a layer in the OCI format. The same files give the same bytes.
type Archive struct {
	tar *tar.Writer
	// User owns what is written.
	User int
}

// WriteArchive writes what fill adds, and the archive's end.
func WriteArchive(w io.Writer, fill func(*Archive) error) error {
	archive := &Archive{tar: tar.NewWriter(w)}
	if err := fill(archive); err != nil {
		return err
	}
	return archive.tar.Close()
}

// Folder adds a folder, in place of any file or link that lower layers have there.
func (a *Archive) Folder(name string) error {
	return a.add(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}, nil)
}

// File adds a file of the given size.
func (a *Archive) File(name string, mode fs.FileMode, size int64, content io.Reader) error {
	return a.add(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(mode), Size: size}, content)
}

// Tree adds the listed files below a folder, which is empty for the archive's top.
func (a *Archive) Tree(folder string, files fs.FS, listing disk.Listing) error {
	if folder != "" {
		if err := a.Folder(folder); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		if err := a.addListed(path.Join(folder, name), files, name, listing[name]); err != nil {
			return err
		}
	}
	return nil
}

// Copy adds a whole tree below a folder.
func (a *Archive) Copy(folder string, files fs.FS) error {
	listing, err := disk.List(files, nil)
	if err != nil {
		return err
	}
	return a.Tree(folder, files, listing)
}

func (a *Archive) addListed(target string, files fs.FS, name string, info fs.FileInfo) error {
	switch {
	case info == nil:
		return a.File(path.Join(path.Dir(target), whiteout+path.Base(target)), 0, 0, nil)
	case info.IsDir():
		return a.Folder(target)
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := fs.ReadLink(files, name)
		if err != nil {
			return err
		}
		return a.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: target, Linkname: link}, nil)
	}
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	header := &tar.Header{Typeflag: tar.TypeReg, Name: target, Mode: int64(info.Mode().Perm() | 0o644), Size: info.Size(), ModTime: info.ModTime()}
	return a.add(header, file)
}

func (a *Archive) add(header *tar.Header, content io.Reader) error {
	header.Name, header.Uid, header.Gid = strings.TrimPrefix(header.Name, "/"), a.User, a.User
	if err := a.tar.WriteHeader(header); err != nil || header.Size == 0 {
		return err
	}
	_, err := io.CopyN(a.tar, content, header.Size)
	return err
}

// ReadArchive returns an archive's changes. Their paths are unchecked.
func ReadArchive(r io.Reader) iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		for archive := tar.NewReader(r); ; {
			header, err := archive.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(runner.Entry{}, err)
				}
				return
			}
			entry := runner.Entry{Path: header.Name, Mode: header.FileInfo().Mode(), Content: archive}
			if name, deleted := strings.CutPrefix(path.Base(header.Name), whiteout); deleted {
				entry = runner.Entry{Path: path.Join(path.Dir(header.Name), name), Deleted: true}
			} else if header.Typeflag == tar.TypeSymlink {
				entry.Content = strings.NewReader(header.Linkname)
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}
