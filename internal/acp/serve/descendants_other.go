//go:build !linux

package serve

import "os"

// descendantsOf finds none here, so only what belongs to the agent's Tree is ended.
func descendantsOf(int) []*os.Process {
	return nil
}
