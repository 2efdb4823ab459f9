package runnertest

import (
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const taskWord = "runnertest-task"

// Main runs a package's tests, or else the task that Task asked this program to be.
func Main(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != taskWord {
		os.Exit(m.Run())
	}
	if err := runTask(os.Args[2], os.Args[3:]); err != nil {
		fmt.Println("failed")
		os.Exit(1)
	}
	// Unlike os.Exit, this skips the second that the race detector waits.
	syscall.Exit(0)
}

// Task returns a spec that runs a small program. Its arguments may name variables, as $NAME.
//
//	listen ADDRESS...   prints "ready", then tells each caller the address it was given for that listener
//	call ADDRESS        prints what a listener says
func Task(name string, args ...string) runner.Spec {
	return runner.Spec{Owner: owner, Task: append([]string{taskWord, name}, args...)}
}

func runTask(name string, args []string) error {
	switch name {
	case "listen":
		return listen(args)
	case "call":
		conn, err := net.DialTimeout("tcp", os.ExpandEnv(args[0]), patience)
		if err != nil {
			return err
		}
		_, err = io.Copy(os.Stdout, conn)
		return err
	}
	return fmt.Errorf("no task %q", name)
}

func listen(addresses []string) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", os.ExpandEnv(address))
		if err != nil {
			return err
		}
		go Greet(listener, address)
	}
	fmt.Println("ready")
	time.Sleep(time.Hour)
	return nil
}

// Greet says one thing to each caller until the listener closes.
func Greet(listener net.Listener, greeting string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		io.WriteString(conn, greeting)
		conn.Close()
	}
}
