package sandbox_test

import (
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
)

// TestOutbound runs in a network namespace of its own, in which every address leads to the test's listeners.
func TestOutbound(t *testing.T) {
	if !isAgain(t) {
		test := again(t)
		test.SysProcAttr = inOwnNamespaces(syscall.CLONE_NEWNET)
		mustPass(t, test)
		return
	}
	const internet, host, allowed, private = "198.51.100.7", "10.1.0.1", "10.1.0.2", "10.2.0.2"
	playTheWorld(t, host)
	r := open(t, sandbox.Options{
		AllowNetworks: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")},
		Resolvers:     []netip.AddrPort{serveDNS(t, netip.MustParseAddr(internet))},
	})
	greeter, err := net.Listen("tcp4", ":443")
	must(t, err)
	go runnertest.Greet(greeter, "hello")

	for destination, reachable := range map[string]bool{
		internet: true, "service.example": true, allowed: true, private: false, host: false,
	} {
		var output strings.Builder
		spec := runnertest.Task("call", destination+":443")
		spec.Stdout = &output
		process, err := r.Start(t.Context(), spec)
		must(t, err)
		exit := process.Exit()
		var refused []string
		if !reachable {
			refused = []string{destination + ":443"}
		}
		if (output.String() == "hello") != reachable || exit.OK() != reachable || !slices.Equal(process.Refused(), refused) {
			t.Errorf("%s: output %q, exit %+v, refused %q", destination, &output, exit, process.Refused())
		}
	}

	// An answer that comes only after the caller has finished sending shows that half a close is passed on.
	counter, err := net.Listen("tcp4", ":7000")
	must(t, err)
	go func() {
		if conn, err := counter.Accept(); err == nil {
			if size, _ := io.Copy(io.Discard, conn); size == 20e6 {
				io.WriteString(conn, "all of it")
			}
			conn.Close()
		}
	}()
	output, _ := runnertest.Run(t, r, runner.Spec{
		Owner: "app", Tools: runnertest.NodeTools(t),
		Command: `node -e 'net.connect(7000, "service.example").end(Buffer.alloc(20e6)).pipe(process.stdout)'`,
	})
	if output != "all of it" {
		t.Errorf("the upload was answered with %q", output)
	}
}

func playTheWorld(t *testing.T, host string) {
	loopback, err := netlink.LinkByName("lo")
	must(t, err)
	must(t, netlink.LinkSetUp(loopback))
	must(t, netlink.AddrAdd(loopback, &netlink.Addr{IPNet: netlink.NewIPNet(net.ParseIP(host))}))
	must(t, netlink.RouteAdd(&netlink.Route{
		LinkIndex: loopback.Attrs().Index, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST,
		Dst: &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)},
	}))
}

// serveDNS gives every name the same address.
func serveDNS(t *testing.T, address netip.Addr) netip.AddrPort {
	conn, err := net.ListenPacket("udp", "127.0.0.53:0")
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	go func() {
		buffer := make([]byte, 512)
		for {
			size, asker, err := conn.ReadFrom(buffer)
			var message dnsmessage.Message
			if err != nil || message.Unpack(buffer[:size]) != nil {
				return
			}
			message.Response, message.RecursionAvailable = true, true
			if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
					Body:   &dnsmessage.AResource{A: address.As4()},
				}}
			}
			answer, _ := message.Pack()
			conn.WriteTo(answer, asker)
		}
	}()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort()
}
