// Package acp_test runs the real ghosty-acp, ghosty acp serve and hosted agents against the protocol's own SDKs.
package acp_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

const (
	patience = 2 * time.Minute
	token    = "s3cret/+= token"
)

// The bridge, and the Go SDK's example agent.
var bridgeProgram, exampleAgent string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "acp-e2e")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	bridgeProgram, exampleAgent = filepath.Join(folder, "ghosty-acp"), filepath.Join(folder, "agent")
	for _, step := range [][]string{
		{"go", "build", "-o", folder, "../../cmd/ghosty-acp"},
		{"go", "build", "-C", "peers", "-o", folder, "github.com/coder/acp-go-sdk/example/agent"},
		{"npm", "ci", "--prefix", "peers", "--prefer-offline", "--no-audit", "--no-fund"},
	} {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			log.Fatalf("%v: %v\n%s", step, err, output)
		}
	}
	harness.Main(m)
}

// command has an environment of its own, so that the developer's proxy, locale and token play no part.
func command(t *testing.T, variables []string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GHOSTY_ACP_TOKEN=" + token}, variables...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// start runs a command until the test ends, and returns its first line.
func start(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // it was interrupted
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, &stderr)
		}
	})
	line, err := bufio.NewReader(stdout).ReadBytes('\n')
	if err != nil {
		t.Fatalf("%s printed no line: %v", cmd, err)
	}
	return bytes.TrimSpace(line)
}

type server struct {
	Event, URL, Token string
	process           *os.Process
}

func serve(t *testing.T, variables []string, args ...string) (s server) {
	t.Helper()
	cmd := command(t, variables, append([]string{harness.Binary(t), "acp", "serve", "--json", "--listen", "127.0.0.1:0"}, args...)...)
	line := start(t, cmd)
	if err := json.Unmarshal(line, &s); err != nil || s.Event != "ready" {
		t.Fatalf("got %s", line)
	}
	s.process = cmd.Process
	return s
}

// conversation is what peers/editor.js saw.
type conversation struct {
	Answer, Replay, FirstStop, SecondStop, Error string
	Listed                                       []string
	Permissions, FileReads, ExitStatus           int
}

func converse(t *testing.T, variables []string, cwd string, agent ...string) (saw conversation) {
	t.Helper()
	editor := command(t, variables, append([]string{"node", "peers/editor.js", cwd}, agent...)...)
	editor.Stderr = t.Output()
	output, err := editor.Output()
	if err == nil {
		err = json.Unmarshal(output, &saw)
	}
	if err != nil {
		t.Fatalf("the editor printed %q: %v", output, err)
	}
	return saw
}

// expectWhole checks a turn with a permission request, the list, a load and a cancelled turn.
func (c conversation) expectWhole(t *testing.T, cwd string) {
	t.Helper()
	if c.Error != "" || c.FirstStop != "end_turn" || c.Permissions != 1 || c.SecondStop != "cancelled" || c.ExitStatus != 0 ||
		fmt.Sprint(c.Listed) != "["+cwd+"]" || c.Replay != c.Answer {
		t.Errorf("the editor saw %+v", c)
	}
}
