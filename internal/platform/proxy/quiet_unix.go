//go:build unix

package proxy

import (
	"net"
	"syscall"
)

// isQuiet reports whether a connection is open with nothing to read, without waiting.
func isQuiet(c net.Conn) (quiet bool) {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	raw.Read(func(fd uintptr) bool {
		_, err := syscall.Read(int(fd), make([]byte, 1))
		quiet = err == syscall.EAGAIN
		return true
	})
	return quiet
}
