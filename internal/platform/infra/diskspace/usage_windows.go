package diskspace

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// Usage measures the disk.
func (g Guard) Usage() (usage Usage, err error) {
	path, err := windows.UTF16PtrFromString(string(g))
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &usage.Free, &usage.Total, nil)
	}
	return usage, err
}

func allocated(info fs.FileInfo) int64 { return info.Size() }
