package harness

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

// Platform is a running `ghosty quickstart` or `ghosty server`. It is stopped when the test ends.
type Platform struct {
	// These come from its latest ready event.
	Console   string `json:"console"`
	SignInURL string `json:"sign_in_url"`
	SetupURL  string `json:"setup_url"`
	AppURL    string `json:"app_url"`

	Data string
	// Owner is the computer that runs it. On a quickstart it is signed in as the owner of the workspace demo.
	Owner *Computer

	t       testing.TB
	args    []string
	logFile string
	process *exec.Cmd
	ended   chan struct{}
}

// Quickstart starts a platform with the workspace demo, on a free port.
func Quickstart(t testing.TB, flags ...string) *Platform {
	t.Helper()
	return NewComputer(t).Serve(append([]string{"quickstart"}, flags...)...)
}

// Server starts a platform that has not been set up, on a free port.
func Server(t testing.TB, flags ...string) *Platform {
	t.Helper()
	return NewComputer(t).Serve(append([]string{"server"}, flags...)...)
}

// Serve starts quickstart or server on this computer. A --data or --listen among the arguments wins over the harness's own.
func (c *Computer) Serve(args ...string) *Platform {
	c.t.Helper()
	p := &Platform{t: c.t, Owner: c, Data: filepath.Join(runnertest.Dir(c.t), "data"), logFile: filepath.Join(c.t.TempDir(), "server.log")}
	if c.asNobody {
		Check(c.t, os.Chown(filepath.Dir(p.Data), nobody, nobody))
	}
	p.args = []string{args[0], "--json", "--data", p.Data, "--listen", "127.0.0.1:" + FreePort(c.t)}
	for _, network := range runnertest.RegistryNetworks() {
		p.args = append(p.args, "--allow-network", network.String())
	}
	p.args = slices.Concat(p.args, extraFlags(c.t, args), args[1:])
	p.Data = p.Flag("--data")
	c.t.Cleanup(func() {
		p.Stop()
		if log := p.Log(); c.t.Failed() || strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			c.t.Errorf("the server's log:\n%s", log[max(0, len(log)-8000):])
		}
	})
	p.Start()
	return p
}

// extraFlags are those in GHOSTY_TEST_FLAGS, which runs the same tests on another runner.
// They come with PostgreSQL for the store and for apps, unless the test brings its own.
func extraFlags(t testing.TB, args []string) []string {
	flags := strings.Fields(os.Getenv("GHOSTY_TEST_FLAGS"))
	for _, database := range []string{"--database-url", "--app-postgres-url"} {
		if len(flags) > 0 && !slices.Contains(args, database) {
			flags = append(flags, database, storetest.PostgresURL(t))
		}
	}
	return flags
}

// Start runs a platform that was stopped again, on the same data and port.
func (p *Platform) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	Check(p.t, err)
	defer log.Close()
	process, ended := p.Owner.Command(p.Owner.Home, p.args...), make(chan struct{})
	if under := p.Owner.ServeUnder; under != nil {
		process.Args = slices.Concat(under, process.Args)
		process.Path, process.Err = exec.LookPath(under[0])
	}
	process.Stderr = log
	events, err := process.StdoutPipe()
	Check(p.t, err)
	Check(p.t, process.Start())
	p.process, p.ended = process, ended

	defer time.AfterFunc(Patience, func() { process.Process.Kill() }).Stop()
	lines, printed, ready := bufio.NewScanner(events), "", false
	for !ready && lines.Scan() {
		printed += lines.Text() + "\n"
		ready = strings.Contains(lines.Text(), `"event":"ready"`) && json.Unmarshal(lines.Bytes(), p) == nil
	}
	go func() {
		for lines.Scan() {
		}
		process.Wait()
		close(ended)
	}()
	if !ready {
		p.t.Fatalf("the platform did not start:\n%s", printed)
	}
}

// Stop ends the platform as an operator would, and waits for it.
func (p *Platform) Stop() { p.end(syscall.SIGTERM) }

// Kill ends the platform with no warning.
func (p *Platform) Kill() { p.end(syscall.SIGKILL) }

func (p *Platform) end(signal os.Signal) {
	if p.process == nil {
		return
	}
	p.process.Process.Signal(signal)
	select {
	case <-p.ended:
	case <-time.After(Patience):
		p.t.Error("the platform did not stop")
		p.process.Process.Signal(syscall.SIGQUIT)
		<-p.ended
	}
}

// Flag returns the value that the platform was last given for a flag, or "".
func (p *Platform) Flag(name string) string {
	for i, arg := range slices.Backward(p.args) {
		if arg == name {
			return p.args[i+1]
		}
	}
	return ""
}

// Pid is the id of the platform's process.
func (p *Platform) Pid() int { return p.process.Process.Pid }

// Log is what the platform has printed on its error stream.
func (p *Platform) Log() string {
	log, _ := os.ReadFile(p.logFile)
	return string(log)
}
