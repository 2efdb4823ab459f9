package toolchains

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// unpack extracts a .tar.gz or a .zip into dir, and nowhere else.
func unpack(archive *os.File, dir string) error {
	if strings.HasSuffix(archive.Name(), ".zip") {
		files, err := zip.OpenReader(archive.Name())
		if err != nil {
			return err
		}
		defer files.Close()
		return os.CopyFS(dir, files)
	}

	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return syncFiles(root)
		}
		if err != nil {
			return err
		}
		if err := unpackEntry(root, header, entries); err != nil {
			return err
		}
	}
}

// unpackEntry makes one file or link. Apps run as other users, so everything is readable whatever the server's umask.
func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.Create(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Chmod(0o644|header.FileInfo().Mode()&0o111), file.Close())
	}
	return nil
}

// syncFiles makes a tree durable and its folders open to all, so that a power cut cannot leave a named but hollow toolchain.
func syncFiles(root *os.Root) error {
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		if entry.IsDir() {
			err = file.Chmod(0o755)
		}
		return errors.Join(err, file.Sync(), file.Close())
	})
}
