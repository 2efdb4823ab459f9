package pid1

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// buildNetwork gives the sandbox a network whose only way out is the server, and puts the server's sockets in files.
func buildNetwork(files []int) (err error) {
	if err := routeThroughLoopback(); err != nil {
		return fmt.Errorf("set up loopback: %w", err)
	}
	if err := redirectOutbound(); err != nil {
		return fmt.Errorf("redirect outbound traffic with nftables: %w", err)
	}
	if files[DiagFile], err = unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG); err != nil {
		return fmt.Errorf("open socket diagnostics: %w", err)
	}
	if files[DNSFile], err = bindLoopback(unix.SOCK_DGRAM, RelayPort); err != nil {
		return fmt.Errorf("listen for DNS: %w", err)
	}
	for i := RelayFile; i < len(files); i++ {
		if files[i], err = bindLoopback(unix.SOCK_STREAM, RelayPort+i-RelayFile); err == nil {
			err = unix.Listen(files[i], unix.SOMAXCONN)
		}
		if err != nil {
			return fmt.Errorf("listen for the server: %w", err)
		}
	}
	return nil
}

func bindLoopback(kind, port int) (int, error) {
	socket, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return socket, unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
}

// routeThroughLoopback adds an address as well as a route, because resolvers take a host with only 127.0.0.1 to be offline.
func routeThroughLoopback() error {
	loopback := &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1, Name: "lo"}}
	own := &net.IPNet{IP: Address().AsSlice(), Mask: net.CIDRMask(32, 32)}
	everywhere := &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)}
	return errors.Join(
		netlink.LinkSetUp(loopback),
		netlink.AddrAdd(loopback, &netlink.Addr{IPNet: own}),
		netlink.RouteAdd(&netlink.Route{LinkIndex: loopback.Index, Dst: everywhere, Src: own.IP, Scope: netlink.SCOPE_LINK}),
	)
}

// redirectOutbound sends TCP and DNS that are meant for any other host to RelayPort.
func redirectOutbound() (err error) {
	if firewall, err = nftables.New(nftables.AsLasting()); err != nil {
		return err
	}
	table := firewall.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "ghosty"})
	chain := firewall.AddChain(&nftables.Chain{
		Name: "outbound", Table: table,
		Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityNATDest,
	})
	rule := func(steps ...expr.Any) {
		firewall.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: steps})
	}

	const register = 1
	is := func(value ...byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: register, Data: value} }
	port := func(number uint16) []byte { return binary.BigEndian.AppendUint16(nil, number) }
	destination := func(bytes uint32) expr.Any {
		return &expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: 16, Len: bytes}
	}
	destinationPort := &expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}
	protocol := &expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register}
	accept := &expr.Verdict{Kind: expr.VerdictAccept}
	relayPort := &expr.Immediate{Register: register, Data: port(RelayPort)}
	redirect := &expr.Redir{RegisterProtoMin: register}

	rule(destination(1), is(127), accept)
	rule(destination(4), is(Address().AsSlice()...), accept)
	rule(protocol, is(unix.IPPROTO_TCP), relayPort, redirect)
	rule(protocol, is(unix.IPPROTO_UDP), destinationPort, is(port(53)...), relayPort, redirect)
	return firewall.Flush()
}

// firewall is kept open, since closing a connection that made a change can wait milliseconds for the kernel.
var firewall *nftables.Conn
