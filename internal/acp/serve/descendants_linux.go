package serve

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// descendantsOf includes those that left the process group, as the shells that agents run often do.
// Each is held by a pidfd, so it is safe to signal after it has ended.
func descendantsOf(parent int) (found []*os.Process) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread that has just ended has none
		for child := range strings.FieldsSeq(string(children)) {
			pid, err := strconv.Atoi(child)
			if err != nil {
				continue
			}
			process, _ := os.FindProcess(pid) // never fails on Unix
			found = append(append(found, process), descendantsOf(pid)...)
		}
	}
	return found
}
