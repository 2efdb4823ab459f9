package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const watchInterval = 100 * time.Millisecond

// memoryWatch enforces a memory limit where there are no cgroups, by looking often and killing the sandbox.
type memoryWatch struct {
	// proc and temp are the sandbox's /proc and /tmp.
	proc, temp *os.File
	limit      int64
	killed     atomic.Bool
}

func (w *memoryWatch) enforce(done <-chan struct{}, kill func()) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		// The quick figure counts a page once for each process that shares it, so the slow one decides.
		if w.used() > w.limit && w.measure(exactMemory) > w.limit {
			w.killed.Store(true)
			kill()
			return
		}
	}
}

func (w *memoryWatch) used() int64 { return w.measure(quickMemory) }

func (w *memoryWatch) exceeded() bool { return w.killed.Load() }

// measure adds up the sandbox's temporary files, and what of returns for each of its processes.
func (w *memoryWatch) measure(of func(procFolder string) int64) (total int64) {
	withDescriptor(w.temp, func(fd int) error {
		var usage unix.Statfs_t
		err := unix.Fstatfs(fd, &usage)
		total += int64(usage.Blocks-usage.Bfree) * int64(usage.Bsize)
		return err
	})
	withDescriptor(w.proc, func(fd int) error {
		proc := fmt.Sprintf("/proc/self/fd/%d/", fd)
		entries, err := os.ReadDir(proc)
		for _, entry := range entries {
			if pid, _ := strconv.Atoi(entry.Name()); pid > 1 {
				total += of(proc + entry.Name())
			}
		}
		return err
	})
	return total
}

func quickMemory(procFolder string) int64 {
	return sumFields(procFolder+"/status", "RssAnon:", "RssShmem:", "VmSwap:") << 10
}

func exactMemory(procFolder string) int64 {
	if kilobytes := sumFields(procFolder+"/smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); kilobytes > 0 {
		return kilobytes << 10
	}
	return quickMemory(procFolder)
}

// sumFields adds up the numbers that follow the given names in one of the kernel's tables.
func sumFields(file string, names ...string) (sum int64) {
	for _, words := range configLines(file) {
		if slices.Contains(names, words[0]) {
			value, _ := strconv.ParseInt(words[1], 10, 64)
			sum += value
		}
	}
	return sum
}
