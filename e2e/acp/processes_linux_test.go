package acp_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// stubbornAgent ignores its input and SIGTERM. It starts one child in its process group and one outside,
// and reports the three process ids.
const stubbornAgent = `
process.on("SIGTERM", () => {});
const child = (detached) => require("child_process").spawn("sleep", ["120"], { detached }).pid;
console.log(JSON.stringify([process.pid, child(false), child(true)]));
setTimeout(() => {}, 120_000);`

func TestNoProcessIsLeftBehind(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(bridge, server *os.Process) error{
		"the bridge is killed":  func(bridge, _ *os.Process) error { return bridge.Kill() },
		"the bridge is stopped": func(bridge, _ *os.Process) error { return bridge.Signal(syscall.SIGTERM) },
		"the server is stopped": func(_, server *os.Process) error { return server.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serve(t, nil, "--grace", "1s", "--", "node", "-e", stubbornAgent)
			bridge := command(t, nil, bridgeProgram, server.URL)
			if _, err := bridge.StdinPipe(); err != nil {
				t.Fatal(err)
			}
			var pids []int
			if err := json.Unmarshal(start(t, bridge), &pids); err != nil || len(pids) != 3 || !isRunning(t, pids[2]) {
				t.Fatalf("process ids %v: %v", pids, err)
			}
			if err := end(bridge.Process, server.process); err != nil {
				t.Fatal(err)
			}
			for _, pid := range pids {
				for begun := time.Now(); isRunning(t, pid); time.Sleep(50 * time.Millisecond) {
					if time.Since(begun) > time.Minute {
						t.Fatalf("%d of %v is still running", pid, pids)
					}
				}
			}
		})
	}
}

func isRunning(t *testing.T, pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return false
	} else if err != nil {
		t.Fatal(err)
	}
	return !strings.Contains(string(status), ") Z ")
}
