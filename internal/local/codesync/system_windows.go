package codesync

import (
	"io/fs"
	"syscall"
)

// As with git, a link is kept as a small file that holds its target.
const hasExecutables, hasLinks = false, false

func changeTime(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
}

func sharedName(name string) string { return name }

func isRealGit(string) bool { return true }
