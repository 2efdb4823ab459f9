package pod

import (
	"os"
	"strconv"
	"strings"
)

// A container sees its own cgroup at the top of the hierarchy, in version 2 or in version 1.

func memoryInUse() int64 {
	return counter("memory.stat", "anon") + counter("memory/memory.stat", "rss")
}

func memoryKills() int64 {
	return counter("memory.events", "oom_kill") + counter("memory/memory.oom_control", "oom_kill")
}

// counter is zero if the file or the name is missing.
func counter(file, name string) int64 {
	text, _ := os.ReadFile("/sys/fs/cgroup/" + file)
	for line := range strings.Lines(string(text)) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			count, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return count
		}
	}
	return 0
}
