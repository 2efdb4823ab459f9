package repos

import (
	"bytes"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// A pointer of Git LFS is three lines: this one, the file's SHA-256, and its size.
const (
	pointerStart           = "version https://git-lfs.github.com/spec/v1"
	minPointer, maxPointer = 120, 160
)

// isPointer reports whether a blob stands in for a file that Git LFS keeps. It reads only blobs of a pointer's size.
func (u *upload) isPointer(id gitobj.ID, size int64) (bool, error) {
	if size < minPointer || size > maxPointer {
		return false, nil
	}
	content, err := u.objects.blob(id)
	return bytes.HasPrefix(content, []byte(pointerStart)), err
}

func pointerInPlaceOf(path string) error {
	return api.Errorf(api.CodeInvalidInput, "%q is not the file itself but a pointer of Git LFS, which the server cannot follow.", path).
		Then("Install Git LFS and run `git lfs pull`. Then use `ghosty deploy`, which sends the files themselves.")
}
