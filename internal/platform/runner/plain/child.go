package plain

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	sockets "github.com/shirou/gopsutil/v4/net"
	processes "github.com/shirou/gopsutil/v4/process"

	"github.com/ghosty/ghosty/internal/platform/runner"
	"github.com/ghosty/ghosty/internal/platform/runner/disk"
	"github.com/ghosty/ghosty/internal/process"
)

// child implements runner.Process.
type child struct {
	*runner.Listeners
	// dir holds its code, home and temporary folders.
	dir      string
	services []net.Listener
	tree     *process.Tree

	done chan struct{}
	exit runner.Exit
}

func (c *child) supervise(code *codeFolder) {
	defer close(c.done)
	defer c.release()
	c.exit.Code = c.tree.Wait()
	if c.exit.OK() && code.spec.Capture != "" {
		c.exit.Fault = code.capture()
	}
}

func (c *child) release() {
	for _, listener := range c.services {
		listener.Close()
	}
	if c.dir != "" {
		disk.RemoveTree(c.dir)
	}
}

// family returns the command's process and its descendants.
func (c *child) family(ctx context.Context) []*processes.Process {
	select {
	case <-c.tree.Done():
		return nil
	default:
	}
	family := []*processes.Process{{Pid: int32(c.tree.Pid())}}
	for i := 0; i < len(family); i++ {
		children, _ := family[i].ChildrenWithContext(ctx)
		for _, member := range children {
			// Windows reuses the ids of ended parents, which can make a circle.
			if !slices.ContainsFunc(family, func(known *processes.Process) bool { return known.Pid == member.Pid }) {
				family = append(family, member)
			}
		}
	}
	return family
}

func (c *child) listening(ctx context.Context) ([]netip.AddrPort, error) {
	var listeners []netip.AddrPort
	for _, member := range c.family(ctx) {
		// This fails for a process that has just ended, which listens on nothing.
		connections, _ := sockets.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", member.Pid)
		for _, connection := range connections {
			if connection.Status != "LISTEN" {
				continue
			}
			address, err := netip.ParseAddr(connection.Laddr.IP)
			if err != nil {
				// macOS writes "every address" as an asterisk.
				address = netip.IPv4Unspecified()
			}
			listeners = append(listeners, netip.AddrPortFrom(address, uint16(connection.Laddr.Port)))
		}
	}
	return listeners, ctx.Err()
}

func connect(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	var dialer net.Dialer
	return dialer.DialContext(ctx, "tcp", address.String())
}

func (c *child) Memory() (total int64) {
	for _, member := range c.family(context.Background()) {
		if memory, err := member.MemoryInfo(); err == nil {
			total += int64(memory.RSS)
		}
	}
	return total
}

func (c *child) Stop(grace time.Duration) {
	c.tree.Stop(grace)
	<-c.done
}

func (c *child) Done() <-chan struct{} { return c.done }

func (c *child) Exit() runner.Exit {
	<-c.done
	return c.exit
}

func (c *child) Refused() []string { return nil }
