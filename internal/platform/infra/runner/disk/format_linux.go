package disk

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Overlay marks deletions as the kernel's overlay file system does when mounted with userxattr.
type Overlay struct{}

const overlayOpaque = "user.overlay.opaque"

func (Overlay) name() string { return "overlay" }

func (Overlay) makeWhiteout(path string) error {
	return os.NewSyscallError("mknod", unix.Mknod(path, unix.S_IFCHR, 0))
}

func (Overlay) isWhiteout(_ string, info fs.FileInfo) bool {
	return info.Mode()&fs.ModeCharDevice != 0 && info.Sys().(*syscall.Stat_t).Rdev == 0
}

func (Overlay) makeOpaque(dir string) error {
	return os.NewSyscallError("setxattr", unix.Lsetxattr(dir, overlayOpaque, []byte("y"), 0))
}

func (Overlay) isOpaque(dir string) bool {
	value := make([]byte, 1)
	size, err := unix.Lgetxattr(dir, overlayOpaque, value)
	return err == nil && size == 1 && value[0] == 'y'
}
