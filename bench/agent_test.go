package bench

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

// initialize times a command from the start of its process to its answer to ACP's first request.
func initialize(b *testing.B, env []string, command ...string) time.Duration {
	agent := exec.Command(command[0], command[1:]...)
	agent.Env = env
	stdin, _ := agent.StdinPipe()
	stdout, _ := agent.StdoutPipe()
	defer func() { stdin.Close(); agent.Wait() }()
	return timed(func() {
		harness.Check(b, agent.Start())
		fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}`)
		if reply, err := bufio.NewReader(stdout).ReadString('\n'); !strings.Contains(reply, `"result"`) {
			b.Fatalf("%s answered %q, %v", command, reply, err)
		}
	})
}

func BenchmarkAgentWake(b *testing.B) {
	bridge := filepath.Join(b.TempDir(), "ghosty-acp")
	harness.Check(b, exec.Command("go", "build", "-o", bridge, "../cmd/ghosty-acp").Run())
	p := harness.Quickstart(b)
	dir, _ := p.Owner.Deploy("site", harness.Files{
		"index.html": "<h1>Site</h1>",
		"agent.cjs":  harness.Read(b, "../e2e/acp/peers/scripted", "agent.cjs"),
	})
	url := p.Owner.OK(dir, "agent", "create", "coder", "--command", "node agent.cjs").Get("url").String()
	p.Owner.PipeOK("not-a-real-key", dir, "agent", "secrets", "set", "coder", "MODEL_KEY")
	asleep := func() bool { return p.Owner.OK(dir, "agent", "list").Get("agents.0.state").Str == "asleep" }

	race("A Node agent, from a process's start to the answer to initialize", 31,
		contender{"bare start", func(int) time.Duration {
			return initialize(b, p.Owner.Env, "node", filepath.Join(dir, "agent.cjs"))
		}},
		contender{"ghosty-acp, waking a sleeping box", func(int) time.Duration {
			defer harness.Eventually(b, "the agent to sleep", asleep)
			return initialize(b, p.Owner.Env, bridge, url)
		}},
	)
}
