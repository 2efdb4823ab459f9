//go:build unix

package bridge

import (
	"os"
	"syscall"
)

// systemLocale has nothing to add to the environment here.
func systemLocale() string {
	return ""
}

// Pollable returns input in a form that Go waits for together with the network, not on a thread of its own, which
// halves a round trip. Only a pipe or socket changes mode, and restore changes it back for whoever shares it.
func Pollable(input *os.File) (pollable *os.File, restore func()) {
	info, err := input.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return input, func() {}
	}
	// Standard output is left to block, so it must not be the same socket.
	if output, err := os.Stdout.Stat(); err != nil || os.SameFile(info, output) {
		return input, func() {}
	}
	descriptor := int(input.Fd())
	if syscall.SetNonblock(descriptor, true) != nil {
		return input, func() {}
	}
	return os.NewFile(uintptr(descriptor), input.Name()), func() { _ = syscall.SetNonblock(descriptor, false) }
}
