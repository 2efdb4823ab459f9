package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Format is how a layer records deletions. A whiteout stands in place of a deleted file or folder,
// and an opaque folder hides what lower layers have inside it.
type Format interface {
	name() string
	makeWhiteout(path string) error
	isWhiteout(path string, info fs.FileInfo) bool
	makeOpaque(dir string) error
	isOpaque(dir string) bool
}

// Portable marks deletions with ordinary files, and so works on any file system.
type Portable struct{}

const (
	portableWhiteout = "\x00deleted by a Ghosty layer\x00"
	portableOpaque   = ".ghosty-opaque"
)

func (Portable) name() string { return "portable" }

func (Portable) makeWhiteout(path string) error {
	return os.WriteFile(path, []byte(portableWhiteout), 0o644)
}

func (Portable) isWhiteout(path string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() != int64(len(portableWhiteout)) {
		return false
	}
	content, _ := os.ReadFile(path)
	return string(content) == portableWhiteout
}

// makeOpaque leaves a marker that is itself a whiteout, so no listing shows it.
func (p Portable) makeOpaque(dir string) error {
	marker := filepath.Join(dir, portableOpaque)
	if err := os.RemoveAll(marker); err != nil {
		return err
	}
	return p.makeWhiteout(marker)
}

func (Portable) isOpaque(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, portableOpaque))
	return err == nil
}
