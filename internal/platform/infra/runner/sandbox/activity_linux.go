package sandbox

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// clockTick is the unit of processor time in /proc.
const clockTick = 10 * time.Millisecond

func (b *box) Activity() (activity runner.Activity) {
	withDescriptor(b.proc, func(fd int) error {
		activity = ActivityIn(fmt.Sprintf("/proc/self/fd/%d/", fd))
		return nil
	})
	activity.IO += b.traffic.segments()
	return activity
}

// ActivityIn adds up every process but the first of a /proc, whose path ends in a slash.
func ActivityIn(proc string) (activity runner.Activity) {
	entries, _ := os.ReadDir(proc)
	for _, entry := range entries {
		if pid, _ := strconv.Atoi(entry.Name()); pid <= 1 {
			continue
		}
		// After the name, which may hold anything, the 12th to 15th fields are its times and its ended children's.
		stat, _ := os.ReadFile(proc + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) >= 15 {
			for _, field := range fields[11:15] {
				ticks, _ := strconv.Atoi(string(field))
				activity.Processor += time.Duration(ticks) * clockTick
			}
		}
		counts := map[string]int64{}
		for _, words := range configLines(proc + entry.Name() + "/io") {
			counts[words[0]], _ = strconv.ParseInt(words[1], 10, 64)
		}
		activity.IO += runner.Written(counts["syscw:"], counts["wchar:"]) + counts["write_bytes:"]
	}
	return activity
}

// traffic counts the data on the connections that a sandbox makes, which /proc misses if it is sent with send(2).
// It asks the kernel, so that the connections themselves need no wrapper.
type traffic struct {
	mu    sync.Mutex
	total int64
	// open holds each connection's segments at the last look.
	open map[*net.TCPConn]uint32
}

// watchedListener adds what it accepts to a sandbox's traffic.
type watchedListener struct {
	net.Listener
	*traffic
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		l.mu.Lock()
		l.total++
		l.open[tcp] = 0
		due := len(l.open)%256 == 0
		l.mu.Unlock()
		if due {
			l.segments() // It forgets the closed ones, even if nobody asks.
		}
	}
	return conn, err
}

func (t *traffic) segments() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	for conn, before := range t.open {
		err := withDescriptor(conn, func(fd int) error {
			info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
			if err == nil {
				t.open[conn] = info.Data_segs_in + info.Data_segs_out
				t.total += int64(t.open[conn] - before)
			}
			return err
		})
		if err != nil {
			delete(t.open, conn)
		}
	}
	return t.total
}
