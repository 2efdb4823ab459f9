//go:build unix && !linux

package serve

import (
	"os"
	"syscall"
)

func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// descendants finds none here: only the process group is ended.
func (f *family) descendants() []*os.Process {
	return nil
}
