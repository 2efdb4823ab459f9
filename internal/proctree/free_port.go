package proctree

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// Systems give ports from 32768 up to whoever asks for any, so one of those could be gone before a child binds it.
const (
	firstPort = 15000
	portCount = 15000
)

var (
	portOffset = rand.IntN(portCount)
	portsTried atomic.Int64
)

// FreePort returns a port for a child to listen on. It is not one that the system hands out, nor one it has lately returned.
func FreePort() (port int, err error) {
	for range 100 {
		port = firstPort + (portOffset+int(portsTried.Add(1)))%portCount
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}
