//go:build !unix

package proxy

import "net"

// isQuiet cannot tell here, so a request that is not repeatable always gets a new connection.
func isQuiet(net.Conn) bool { return false }
