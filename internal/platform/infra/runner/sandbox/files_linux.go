package sandbox

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox/pid1"
)

// DeletedFiles implements runner.Confined. Those in the temporary folders are on another device, and count as memory.
func (b *box) DeletedFiles() (files []fs.FileInfo) {
	disk, err := os.Stat(b.dataDir)
	if err != nil {
		return nil
	}
	seen := map[uint64]bool{}
	withDescriptor(b.proc, func(fd int) error {
		descriptors, err := filepath.Glob(fmt.Sprintf("/proc/self/fd/%d/[0-9]*/fd/*", fd))
		for _, descriptor := range descriptors {
			info, err := os.Stat(descriptor)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			if file := info.Sys().(*syscall.Stat_t); file.Nlink == 0 && file.Dev == disk.Sys().(*syscall.Stat_t).Dev && !seen[file.Ino] {
				seen[file.Ino], files = true, append(files, info)
			}
		}
		return err
	})
	return files
}

// LimitFileSize implements runner.Confined.
func (b *box) LimitFileSize(bytes int64) {
	b.control.conn.Write(binary.LittleEndian.AppendUint64([]byte{pid1.LimitFileSize}, uint64(bytes)))
}
