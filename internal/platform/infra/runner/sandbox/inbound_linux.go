package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox/pid1"
)

// inbound finds the ports that a sandbox listens on, and connects to them.
type inbound struct {
	control  *control
	diag     *os.File
	services int
	// listing keeps the answers to two questions on diag apart.
	listing sync.Mutex
}

// dial swaps the socket that the dialer made for one of the sandbox's, and leaves the rest to the dialer.
func (in *inbound) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	request := pid1.Socket4
	if address.Addr().Is6() {
		request = pid1.Socket6
	}
	dialer := net.Dialer{KeepAlive: -1, ControlContext: func(ctx context.Context, _, _ string, raw syscall.RawConn) error {
		socket, err := in.control.socket(ctx, request)
		if err != nil {
			return fmt.Errorf("reach the sandbox: %w", err)
		}
		defer socket.Close()
		controlErr := raw.Control(func(fd uintptr) {
			if err = unix.Dup3(int(socket.Fd()), int(fd), unix.O_CLOEXEC); err == nil {
				err = unix.SetNonblock(int(fd), true)
			}
		})
		return errors.Join(controlErr, err)
	}}
	return dialer.DialContext(ctx, "tcp", address.String())
}

// list asks the kernel for the sandbox's listeners. One that has ended has none.
func (in *inbound) list(context.Context) ([]netip.AddrPort, error) {
	in.listing.Lock()
	defer in.listing.Unlock()
	var listeners []netip.AddrPort
	err := withDescriptor(in.diag, func(fd int) (err error) {
		listeners, err = Listeners(fd)
		return err
	})
	if errors.Is(err, os.ErrClosed) {
		return nil, nil
	}
	return slices.DeleteFunc(listeners, in.belongsToServer), err
}

func (in *inbound) belongsToServer(listener netip.AddrPort) bool {
	port := int(listener.Port())
	return port >= pid1.RelayPort && port < pid1.FirstServicePort+in.services
}

// Listeners returns the TCP listeners of the network that a NETLINK_SOCK_DIAG socket was made in.
func Listeners(diag int) ([]netip.AddrPort, error) {
	version4, err4 := listListeners(diag, unix.AF_INET)
	version6, err6 := listListeners(diag, unix.AF_INET6)
	return append(version4, version6...), errors.Join(err4, err6)
}

// diagRequest is a netlink header and the kernel's struct inet_diag_req_v2.
type diagRequest struct {
	Header           unix.NlMsghdr
	Family, Protocol byte
	_                [2]byte
	States           uint32
	_                [48]byte
}

// listListeners uses sock_diag(7). Reading /proc/net/tcp would walk every connection on the host.
func listListeners(fd int, family byte) ([]netip.AddrPort, error) {
	request := diagRequest{Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << unix.BPF_TCP_LISTEN}
	request.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
	}
	encoded, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return nil, err
	}
	if _, err := unix.Write(fd, encoded); err != nil {
		return nil, err
	}

	var listeners []netip.AddrPort
	buffer := make([]byte, 8<<10)
	for {
		size, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return nil, err
		}
		for _, message := range messages {
			switch message.Header.Type {
			case unix.NLMSG_DONE:
				return listeners, nil
			case unix.NLMSG_ERROR:
				return nil, unix.Errno(-int32(binary.NativeEndian.Uint32(message.Data)))
			}
			// In struct inet_diag_msg, the local port lies at byte 4 and the local address at byte 8.
			address := netip.AddrFrom16([16]byte(message.Data[8:]))
			if family == unix.AF_INET {
				address = netip.AddrFrom4([4]byte(message.Data[8:]))
			}
			listeners = append(listeners, netip.AddrPortFrom(address, binary.BigEndian.Uint16(message.Data[4:])))
		}
	}
}
