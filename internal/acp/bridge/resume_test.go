package bridge

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/serve"
)

// cable is a TCP proxy that can be cut.
type cable struct {
	address string
	down    atomic.Bool
	cuts    atomic.Int64
	// budget returns how many bytes one direction of a connection carries before it is cut.
	budget func() int64

	mu   sync.Mutex
	open []net.Conn
}

func (c *cable) run(listener net.Listener, target string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", target)
		if err != nil || c.down.Load() {
			near.Close()
			continue
		}
		c.mu.Lock()
		c.open = append(c.open, near, far)
		c.mu.Unlock()
		pass := func(to, from net.Conn, budget int64) {
			if _, err := io.CopyN(to, from, budget); err == nil {
				c.cuts.Add(1)
			}
			near.Close()
			far.Close()
		}
		go pass(far, near, c.budget())
		go pass(near, far, c.budget())
	}
}

// unplug cuts every connection, and takes no more until down is cleared.
func (c *cable) unplug() {
	c.down.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.open {
		conn.Close()
	}
}

// ourServer is our own server behind a cable. The test plays each agent, on the far end of a pipe.
type ourServer struct {
	*cable
	agents  chan net.Conn
	refuses atomic.Bool
	stop    func()
	// direct is the address that bypasses the cable.
	direct string
}

func startOurServer(t *testing.T, options serve.Options, budget func() int64) *ourServer {
	if budget == nil {
		budget = func() int64 { return 1 << 40 }
	}
	s := &ourServer{cable: &cable{budget: budget}, agents: make(chan net.Conn, 10)}
	options.Authorize = func(*http.Request) bool { return !s.refuses.Load() }
	options.Start = func(*http.Request) (serve.Agent, error) {
		ours, theirs := net.Pipe()
		theirs.SetDeadline(time.Now().Add(patience))
		s.agents <- theirs
		return ours, nil
	}
	handler := serve.NewHandler(options)
	server := httptest.NewServer(handler)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.address, s.stop = "ws://"+listener.Addr().String()+"/acp", func() { listener.Close() }
	s.direct = strings.Replace(server.URL, "http", "ws", 1)
	go s.run(listener, server.Listener.Addr().String())
	t.Cleanup(func() {
		handler.Close()
		server.Close()
		listener.Close()
	})
	return s
}

// greeted returns an editor that has had its first reply, and its agent.
func (s *ourServer) greeted(t *testing.T, adjust ...func(*config)) (*editor, net.Conn) {
	t.Helper()
	e := startBridge(t, s.address, nil, adjust...)
	e.send(hello)
	agent := <-s.agents
	if _, err := io.ReadFull(agent, make([]byte, len(hello)+1)); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(agent, welcome)
	e.expect(welcome)
	return e, agent
}

func numbered(n int) string {
	return fmt.Sprintf(`{"method":"_count","params":[%d,"%s"]}`, n, strings.Repeat("x", n*n%997))
}

func expectStopped(t *testing.T, agent net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, agent); err != nil {
		t.Fatalf("the agent was not stopped: %v", err)
	}
}

func TestCutsAtRandomMomentsLoseAndRepeatNothing(t *testing.T) {
	const count = 20_000 // more than a window
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, calls := rand.New(rand.NewPCG(seed, 11)), 0
			s := startOurServer(t, serve.Options{}, func() int64 {
				if calls++; calls > 2 && random.IntN(20) == 0 {
					return random.Int64N(400) // inside the handshake or the first status
				}
				return 2000 + random.Int64N(400_000)
			})
			e, agent := s.greeted(t)

			var both sync.WaitGroup
			both.Go(func() {
				for n := range count {
					e.send(numbered(n))
				}
			})
			both.Go(func() {
				for n := range count {
					fmt.Fprintln(agent, numbered(n))
				}
			})
			go func() {
				defer agent.Close()
				lines := bufio.NewScanner(agent)
				for n := range count {
					if !lines.Scan() || lines.Text() != numbered(n) {
						t.Errorf("as message %d the agent got %.60q, %v", n, lines.Text(), lines.Err())
						return
					}
				}
				both.Wait()
			}()
			for n := range count {
				e.expect(numbered(n))
			}
			e.expectEnd(true)
			if s.cuts.Load() < 20 || len(s.agents) > 0 {
				t.Errorf("%d cuts, and %d more agents were started", s.cuts.Load(), len(s.agents))
			}
		})
	}
}

func TestAnAgentWorksOnWhileTheLinkIsDownUntilTheBufferIsFull(t *testing.T) {
	s := startOurServer(t, serve.Options{}, nil)
	e, agent := s.greeted(t)
	s.unplug()

	large := `{"method":"_large","params":"` + strings.Repeat("x", 1<<20) + `"}`
	const fit = resume.Window >> 20
	var written atomic.Int64
	filled := make(chan struct{})
	go func() {
		defer agent.Close()
		for range 3 * fit {
			fmt.Fprintln(agent, large)
			if written.Add(1) == fit {
				close(filled)
			}
		}
	}()
	<-filled
	time.Sleep(100 * time.Millisecond) // An unbounded buffer would take the rest by now.
	if written.Load() > fit+1 {
		t.Errorf("the server took %d MiB with nobody to give them to", written.Load())
	}

	s.down.Store(false)
	for range 3 * fit {
		e.expect(large)
	}
	e.expectEnd(true)
	if !strings.Contains(e.stderr.String(), "1000 the agent exited") {
		t.Errorf("stderr: %s", &e.stderr)
	}
}

func TestAnAgentThatDoesNotReadCanStillWriteMoreThanTheBuffer(t *testing.T) {
	s := startOurServer(t, serve.Options{}, nil)
	e, agent := s.greeted(t)
	e.send(numbered(1), numbered(2))
	const count = 2 * resume.Window / 500
	go func() {
		for n := range count {
			fmt.Fprintln(agent, numbered(n))
		}
	}()
	for n := range count {
		e.expect(numbered(n))
	}
}

func TestClosingOnPurposeStopsTheAgentAfterTheLastMessage(t *testing.T) {
	s := startOurServer(t, serve.Options{}, nil)
	e, agent := s.greeted(t)
	e.send(numbered(1))
	e.input.Close()
	if got, err := io.ReadAll(agent); string(got) != numbered(1)+"\n" || err != nil {
		t.Errorf("the agent got %q, %v", got, err)
	}
	e.expectEnd(false)
}

func TestALinkThatCannotBeResumedEndsWithTheReason(t *testing.T) {
	for name, c := range map[string]struct {
		grace  time.Duration
		after  func(*ourServer)
		reason string
	}{
		"grace over":    {200 * time.Millisecond, func(*ourServer) {}, "longer than the agent waits"},
		"server gone":   {0, func(s *ourServer) { s.stop() }, "nothing is listening"},
		"token revoked": {0, func(s *ourServer) { s.refuses.Store(true); s.down.Store(false) }, "HTTP 401"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startOurServer(t, serve.Options{Grace: c.grace}, nil)
			e, agent := s.greeted(t, func(c *config) { c.refusedLimit = 200 * time.Millisecond })
			s.unplug()
			e.send(`{"id":2,"method":"session/prompt"}`)
			c.after(s)
			e.expectError("2", c.reason)
			e.expectEnd(true)
			if c.grace != 0 {
				expectStopped(t, agent)
			}
		})
	}
}

func TestAnAgentMayWaitLessForABridgeThatHungUp(t *testing.T) {
	s := startOurServer(t, serve.Options{GraceAfterHangUp: 50 * time.Millisecond}, nil)
	_, agent := s.greeted(t, func(*config) {})
	s.unplug()
	expectStopped(t, agent)
}

func TestAnAbsentEditorGivesUpItsPlaceToANewOne(t *testing.T) {
	s := startOurServer(t, serve.Options{MaxConnections: 1}, nil)
	_, first := s.greeted(t, func(c *config) { c.refusedLimit = 0 })
	s.unplug()
	s.stop()

	for deadline := time.Now().Add(patience); len(s.agents) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no room was made")
		}
		startBridge(t, s.direct, nil) // refused until the server has noticed the drop
	}
	expectStopped(t, first)
}

func TestABridgeThatOnlyReachesOtherServersGivesUpAndSaysSo(t *testing.T) {
	s := startOurServer(t, serve.Options{GraceAfterHangUp: time.Millisecond, RunsElsewhere: func() bool { return true }}, nil)
	e, agent := s.greeted(t, func(c *config) { c.refusedLimit = 200 * time.Millisecond })
	s.unplug()
	expectStopped(t, agent)
	e.send(`{"id":2,"method":"session/prompt"}`)
	s.down.Store(false)
	e.expectError("2", "HTTP 421", "load balancer")
	e.expectEnd(true)
}
