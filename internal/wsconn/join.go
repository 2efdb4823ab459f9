package wsconn

import (
	"io"
	"net"
)

// Join copies between two connections until either ends, and then closes both.
func Join(a, b net.Conn) {
	go func() {
		io.Copy(a, b)
		a.Close()
	}()
	io.Copy(b, a)
	b.Close()
}
