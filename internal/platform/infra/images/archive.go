package images

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// The names with which an image's layer marks a deleted file, and a folder that hides what lower layers have in it.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// Entries reads a tar archive as the entries of a layer. Owners, devices, pipes and extended attributes are left out.
// It reads the stream to its end, where a registry's layer is checked against its digest.
func Entries(archive io.Reader) iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		reader := tar.NewReader(archive)
		for {
			header, err := reader.Next()
			if err == io.EOF {
				if _, err = io.Copy(io.Discard, archive); err == nil {
					return
				}
			}
			if err != nil {
				yield(runner.Entry{}, fmt.Errorf("read archive: %w", err))
				return
			}
			if entry, wanted := entryOf(header, reader); wanted && entry.Path != "" && !yield(entry, nil) {
				return
			}
		}
	}
}

func entryOf(header *tar.Header, content io.Reader) (entry runner.Entry, wanted bool) {
	entry = runner.Entry{Path: inside(header.Name), Mode: header.FileInfo().Mode() & (fs.ModePerm | fs.ModeSticky), Exact: true}
	folder, name := path.Split(entry.Path)
	switch {
	case name == opaque:
		return runner.Entry{Path: inside(folder), Deleted: true}, true
	case strings.HasPrefix(name, whiteout):
		return runner.Entry{Path: folder + strings.TrimPrefix(name, whiteout), Deleted: true}, true
	case header.Typeflag == tar.TypeDir:
		entry.Mode |= fs.ModeDir
	case header.Typeflag == tar.TypeSymlink:
		entry.Mode, entry.Content = fs.ModeSymlink, strings.NewReader(header.Linkname)
	case header.Typeflag == tar.TypeLink:
		entry.LinkTo = inside(header.Linkname)
	case header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse:
		entry.Content, entry.Modified = content, header.ModTime
	default:
		return entry, false
	}
	return entry, true
}

// inside reads a name as if the layer were the root, above which there is nothing. The root itself is "".
func inside(name string) string { return path.Join("/", name)[1:] }
