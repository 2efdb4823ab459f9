// Package runner defines how the platform runs code it does not trust: builds, apps, migrations and agents.
//
// Features name an app's code by its layers and its data by its volumes, never by a path on the host, so that
// they work unchanged on every runner. The conformance suite in runnertest states what each one must do.
package runner

import (
	"context"
	"io"
	"io/fs"
	"net"
	"time"
)

// Runner starts processes and keeps the layers and volumes they use.
//
// Everything belongs to an owner, which is an app's id. No process can reach what belongs to another owner.
type Runner interface {
	Layers
	Volumes

	// Start returns once the command is running. The context covers only the start. A refusal that the builder may be told of is a *problem.Problem.
	Start(ctx context.Context, spec Spec) (Process, error)
	// RemoveOwner deletes all of an owner's layers and volumes. Its processes must have ended.
	RemoveOwner(ctx context.Context, owner string) error
	// Close ends every process.
	Close() error
}

// Spec describes one process.
type Spec struct {
	Owner string
	// Name, if set, is the same on every server for the same version of an app. On a runner that servers share,
	// starting a name that runs already joins it, and it ends when the last server that started it has stopped it.
	Name string
	// Replicas is how many copies of a named process such a runner keeps. Others run one.
	Replicas int
	// Command is a shell command, run in the code folder.
	Command string
	// Task, in place of Command, runs the platform's own program with these arguments.
	Task []string
	// Env holds NAME=value pairs; a later pair wins. The runner adds PATH, HOME, TMPDIR, PORT and what
	// locates the host's certificate authorities, and nothing else of the server's environment.
	Env []string
	// Image, if set, takes the place of the host's programs.
	Image *Image
	// Tools are toolchains on the host that the process may read and run.
	Tools []Tool

	// Code lists the layers that make up the code folder, lowest first. The folder is read-only.
	Code []string
	// Scratch names folders inside the code folder that are writable all the same. They start with what
	// the layers hold, and changes are dropped when the process ends.
	Scratch []string
	// Capture makes the whole code folder writable. If the command succeeds, its changes become the layer of this name.
	Capture string

	Volumes  []Volume
	Services []Service
	Limits   Limits

	// A nil stream is connected to nothing. Stdout and Stderr may be the same writer, and then keep their order.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Tool is a toolchain installed on the host.
type Tool struct {
	// Root is the folder that holds it. The process sees it read-only, at the same path unless a volume is there.
	Root string `json:"root"`
	// Bin is put at the front of PATH, the first tool's first, unless it is empty.
	// A relative one, which needs no Root, is a folder inside the code folder.
	Bin string `json:"bin,omitempty"`
}

// Volume gives a process a folder that outlives it. It is made, empty, when first used.
type Volume struct {
	// Name is unique for the owner: lower-case letters, digits and dashes.
	Name string
	// At, if set, also shows the volume at this path inside the code folder. It is left out of a captured layer.
	At string
	// Path, if set, is the absolute path at which the process finds the volume, on a runner that gives it files of its own.
	Path string
	// OneMachine is set if its files should never be open on two machines at once.
	OneMachine bool
	// SQLite is OneMachine for a database, whose processes also share memory through a file. A runner refuses it if they could not.
	SQLite bool
	// Env returns the variables that tell the process where the folder is. It may be nil.
	Env func(path string) []string
}

// Service is a TCP listener that only this process can reach, so whoever accepts on it knows the caller.
type Service struct {
	// Env returns the variables that tell the process the listener's host:port.
	Env func(address string) []string
	// Serve runs in its own goroutine. The runner closes the listener when the process ends.
	Serve func(net.Listener)
	// Memory, if set, returns how many bytes are used by what runs behind the listener for this process's app alone.
	Memory func() int64
	// Data is set if the process stores something on the server's disk through the listener.
	Data *ServiceData
}

// ServiceData is what lies behind a Service, such as a database. Runners make no use of it.
type ServiceData struct {
	// Name is that of the owner's volume that holds it.
	Name string
}

// Limits bound a process and its children. Zero means the runner's default.
type Limits struct {
	MemoryMB  int
	Processes int
	// Background gives way to other processes when the processor is busy.
	Background bool
}

// Process is a started command and all its children.
type Process interface {
	// Port is the value of its PORT variable.
	Port() int
	// Ports lists the TCP ports it listens on now, the one in PORT first. It is cheap enough to poll every few milliseconds.
	Ports(ctx context.Context) ([]int, error)
	// Dial connects to one of those ports, on whichever address the process bound.
	Dial(ctx context.Context, port int) (net.Conn, error)
	// Memory is how many bytes it uses now.
	Memory() int64
	// Activity reads what it has done so far.
	Activity() Activity
	// Stop asks it to end, kills what is left after the grace period, and returns once it has ended.
	Stop(grace time.Duration)
	// Done is closed when the command has ended, its output is written and any layer is captured.
	Done() <-chan struct{}
	// Exit is valid once Done is closed. It waits until then.
	Exit() Exit
	// Refused lists the host:port of its latest outbound connections that the policy blocked.
	Refused() []string
}

// Confined is a Process whose runner can also see and bound what it does to the server's disk.
type Confined interface {
	// DeletedFiles lists the files on that disk which it has deleted but keeps open, and which so still take space.
	DeletedFiles() []fs.FileInfo
	// LimitFileSize has the kernel refuse to let it make any file larger, in place of an earlier limit.
	LimitFileSize(bytes int64)
}

// Exit says how a process ended.
type Exit struct {
	// Code is the exit status, or 128 plus the signal that ended it.
	Code        int
	OutOfMemory bool
	// Fault is set when the command did not fail by itself: the runner did, or had to end it.
	Fault error
}

// OK reports whether the command succeeded.
func (e Exit) OK() bool { return e.Code == 0 && e.Fault == nil }

// Run starts a process and waits for its end, killing it if the context ends first.
func Run(ctx context.Context, r Runner, spec Spec) (Exit, error) {
	process, err := wrapped(ctx, r).Start(ctx, spec)
	if err != nil {
		return Exit{}, err
	}
	select {
	case <-process.Done():
		exit := process.Exit()
		return exit, exit.Fault
	case <-ctx.Done():
		process.Stop(0)
		return process.Exit(), context.Cause(ctx)
	}
}

// Files is a tree of untrusted files. No name or symbolic link leads out of it.
// It implements fs.StatFS, fs.ReadDirFS and fs.ReadLinkFS, and its regular files are *os.File where the runner has them on disk.
type Files interface {
	fs.FS
	io.Closer
}
