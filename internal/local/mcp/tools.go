package mcp

import "slices"

// tools lists every tool. All of them together must stay under 32 KB, so descriptions are short.
func (s *server) tools() []tool {
	return slices.Concat(
		s.signInTools(),
		codeTools(),
		deployTools(),
		appTools(),
		inspectionTools(),
		secretTools(),
		dataTools(),
		connectionTools(),
	)
}
