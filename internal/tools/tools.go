// Package tools declares the MCP tools once, for both transports: stdio on a builder's computer, and /mcp on the server.
// A transport supplies an Env, and adds the few tools that only make sense there.
//
// It holds no guard of its own, since an assistant that is refused here would try curl.
package tools

import "slices"

// Shared lists the tools of both transports. With a transport's own they must stay under 32 KB, so descriptions are short.
func Shared() []Tool {
	return slices.Concat(
		deployTools(),
		appTools(),
		inspectionTools(),
		secretTools(),
		dataTools(),
		connectionTools(),
	)
}
