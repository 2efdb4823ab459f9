package bench

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

// nodePeers holds the programs that Ghosty's are compared with. bench/run installs their packages.
const nodePeers = "testdata/peers"

// dialogue drives a program through its pipes, as an editor or an assistant does.
type dialogue struct {
	b       *testing.B
	program *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	began   time.Time
}

func startDialogue(b *testing.B, program *exec.Cmd) *dialogue {
	input, err := program.StdinPipe()
	harness.Check(b, err)
	output, err := program.StdoutPipe()
	harness.Check(b, err)
	program.Stderr = os.Stderr
	d := &dialogue{b, program, input, bufio.NewReaderSize(output, 64<<10), time.Now()}
	harness.Check(b, program.Start())
	return d
}

func (d *dialogue) say(line string) {
	if _, err := io.WriteString(d.input, line+"\n"); err != nil {
		d.b.Fatal(err)
	}
}

// hear returns the next line, which is valid until the one after.
func (d *dialogue) hear() []byte {
	line, err := d.output.ReadSlice('\n')
	if err != nil {
		d.b.Fatalf("read from %s: %v", d.program, err)
	}
	return line[:len(line)-1]
}

func (d *dialogue) expect(want string) {
	if line := d.hear(); string(line) != want {
		d.b.Fatalf("got %q, want %q", line, want)
	}
}

func (d *dialogue) end() {
	d.input.Close()
	harness.Check(d.b, d.program.Wait())
}
