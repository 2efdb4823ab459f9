package disk

import (
	"io"
	"io/fs"
	"syscall"
	"time"
)

// openFolder is a folder of a union, opened.
type openFolder struct {
	union *union
	node  *node
	name  string

	listed bool
	unread []fs.DirEntry
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.node.info, nil }

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.name, Err: syscall.EISDIR}
}

func (f *openFolder) Close() error { return nil }

func (f *openFolder) ReadDir(count int) ([]fs.DirEntry, error) {
	if !f.listed {
		entries, err := f.union.list(f.node)
		if err != nil {
			return nil, err
		}
		f.listed, f.unread = true, entries
	}
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := f.unread[:count:count]
	f.unread = f.unread[count:]
	return entries, nil
}

// rootFolder describes the top of a union, which exists even in a stack of no layers.
type rootFolder struct{}

func (rootFolder) Name() string       { return "." }
func (rootFolder) Size() int64        { return 0 }
func (rootFolder) Mode() fs.FileMode  { return fs.ModeDir | 0o755 }
func (rootFolder) ModTime() time.Time { return time.Time{} }
func (rootFolder) IsDir() bool        { return true }
func (rootFolder) Sys() any           { return nil }
