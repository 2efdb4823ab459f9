//go:build unix

package proctree_test

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/proctree"
)

func start(t *testing.T, cmd *exec.Cmd) *proctree.Tree {
	t.Helper()
	tree, err := proctree.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Stop(0) })
	return tree
}

// lifeline hands cmd a pipe as descriptor 3. It reaches its end only when every process that inherited it has.
func lifeline(t *testing.T, cmd *exec.Cmd) *bufio.Reader {
	t.Helper()
	ours, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close() })
	ours.SetReadDeadline(time.Now().Add(time.Minute))
	cmd.ExtraFiles = []*os.File{theirs}
	return bufio.NewReader(ours)
}

func TestOutputKeepsItsOrderAndTheStatusIsReported(t *testing.T) {
	var output bytes.Buffer
	cmd := proctree.Shell("cat; echo two >&2; echo three; exit 7")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("one\n"), &output, &output
	if code := start(t, cmd).Wait(); code != 7 || output.String() != "one\ntwo\nthree\n" {
		t.Errorf("status %d, output %q", code, &output)
	}
}

func TestChildrenEndWithTheCommandThoughInputStaysOpen(t *testing.T) {
	cmd := proctree.Shell("sleep 600 &")
	silent, writer := io.Pipe()
	defer writer.Close()
	cmd.Stdin = silent
	line := lifeline(t, cmd)
	tree := start(t, cmd)
	cmd.ExtraFiles[0].Close()
	tree.Wait()
	if _, err := io.ReadAll(line); err != nil {
		t.Errorf("a child outlived the command: %v", err)
	}
}

func TestStopGivesAProgramBehindAShellItsGrace(t *testing.T) {
	var output bytes.Buffer
	cmd := proctree.Shell(`sh -c 'trap "sleep 0.2; echo tidied; exit" TERM; echo >&3; while :; do sleep 0.05; done'; true`)
	cmd.Stdout = &output
	line := lifeline(t, cmd)
	tree := start(t, cmd)
	line.ReadString('\n')
	tree.Stop(20 * time.Second)
	if output.String() != "tidied\n" {
		t.Errorf("output %q", &output)
	}
}

func TestStopKillsWhatIgnoresIt(t *testing.T) {
	cmd := proctree.Shell(`trap "" TERM; echo >&3; sleep 600`)
	line := lifeline(t, cmd)
	tree := start(t, cmd)
	line.ReadString('\n')
	tree.Stop(20 * time.Millisecond)
	if code := tree.Wait(); code != 137 {
		t.Errorf("status %d, want 137", code)
	}
}

func TestTreeEndsWhenItsParentIsKilled(t *testing.T) {
	if os.Getenv("BE_PARENT") != "" {
		cmd := proctree.Shell("sleep 600 & sleep 600")
		cmd.ExtraFiles = []*os.File{os.NewFile(3, "lifeline")}
		tree := start(t, cmd)
		cmd.ExtraFiles[0].WriteString("started\n")
		tree.Wait()
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_PARENT=1")
	line := lifeline(t, parent)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	parent.ExtraFiles[0].Close()
	if _, err := line.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	parent.Process.Kill()
	parent.Wait()
	if _, err := io.ReadAll(line); err != nil {
		t.Errorf("the tree outlived its parent: %v", err)
	}
}

// slowWriter takes a while over each write.
type slowWriter struct{ text strings.Builder }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(100 * time.Millisecond)
	return w.text.Write(p)
}

func TestADaemonThatKeepsWritingHoldsUpNothingAndCostsNoOutput(t *testing.T) {
	for name, pause := range map[string]string{"a trickle": "sleep 0.02", "a flood": ":"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The daemon ends at its first write after the pipe is closed. The command ends once the daemon has left its group.
			cmd := proctree.Shell(`{ setsid sh -c 'echo >&3; while echo daemon >&2; do ` + pause + `; done' 3>&1 & } | read left
				head -c 200000 /dev/zero; echo last words`)
			var output slowWriter
			cmd.Stdout, cmd.Stderr = &output, &output
			tree, err := proctree.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			select {
			case <-tree.Done():
			case <-time.After(time.Minute):
				t.Fatal("the tree never ended")
			}
			if text := output.text.String(); strings.Count(text, "\x00") != 200000 || !strings.Contains(text, "last words") {
				t.Errorf("the command's own output is not whole, in %d bytes", len(text))
			}
		})
	}
}
