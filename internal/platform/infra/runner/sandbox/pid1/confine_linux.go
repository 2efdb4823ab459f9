package pid1

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	backgroundNiceness = 10
	// ownThreads is room for PID 1's threads, which count towards a resource limit on processes.
	ownThreads = 12
)

// startConfined starts the command from a thread that has given up everything the command must not have.
//
// Cgroups, capabilities, Landlock and seccomp all apply to one thread and pass to its children. The thread
// then ends, which leaves PID 1 outside the command's limits and able to answer the server whatever the app does.
func startConfined(config *Config) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = confineThread(config); err == nil {
			pid, err = forkCommand(config)
		}
	}()
	<-done
	return pid, err
}

func confineThread(config *Config) error {
	for fd := firstCgroupFD; fd < firstCgroupFD+config.CgroupTasks; fd++ {
		// A thread that moves itself skips the lock, and the wait of many milliseconds, that moving a process takes.
		if _, err := unix.Write(fd, []byte("0")); err != nil {
			return fmt.Errorf("join cgroup: %w", err)
		}
	}
	if err := limitResources(config); err != nil {
		return fmt.Errorf("set resource limits: %w", err)
	}
	if err := withholdCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := restrictFiles(config); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	// The filter of a container would only pretend to do this.
	if config.SwitchUser && config.isContainer() {
		if err := unix.Setgroups(nil); err != nil {
			return fmt.Errorf("drop groups: %w", err)
		}
	}
	if err := restrictSystemCalls(config); err != nil {
		return fmt.Errorf("apply seccomp: %w", err)
	}
	return nil
}

func limitResources(config *Config) error {
	if config.Background {
		// This fails if the server's priority is lower still.
		unix.Setpriority(unix.PRIO_PROCESS, 0, backgroundNiceness)
	}
	if config.MaxProcesses > 0 {
		var limit unix.Rlimit
		if err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit); err != nil {
			return err
		}
		most := min(limit.Max, uint64(config.MaxProcesses+ownThreads))
		if err := unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most}); err != nil {
			return err
		}
	}
	return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
}

// withholdCapabilities leaves the thread its capabilities, and no way to pass one to a program it runs.
func withholdCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	// This empties the ambient set too.
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

func forkCommand(config *Config) (int, error) {
	attributes := &syscall.SysProcAttr{Setsid: true, UseCgroupFD: config.CgroupFolder, CgroupFD: firstCgroupFD}
	if config.SwitchUser {
		attributes.Credential = &syscall.Credential{Uid: uint32(config.UID), Gid: uint32(config.GID)}
	}
	// From here on, no process may read our memory or descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, os.NewSyscallError("prctl", err)
	}
	process := &syscall.ProcAttr{Env: config.Env, Files: []uintptr{stdinFD, stdoutFD, stderrFD}, Sys: attributes}
	if config.isContainer() {
		return forkInContainer(config, process), nil
	}
	process.Dir = config.CodeFolder
	pid, err := syscall.ForkExec(config.Args[0], config.Args, process)
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", config.Args[0], err)
	}
	return pid, nil
}

// retire gives up PID 1's own privileges, which it needs no more.
func retire(config *Config) error {
	if config.SwitchUser {
		err := errors.Join(
			syscall.Setgroups(nil),
			syscall.Setresgid(config.GID, config.GID, config.GID),
			syscall.Setresuid(config.UID, config.UID, config.UID),
			unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		)
		// Only leaving the id 0 takes capabilities away, and on an image PID 1 has another.
		if err != nil || config.Image == nil {
			return err
		}
	}
	// A build with cgo cannot do this. Its PID 1 keeps capabilities, which count only inside the sandbox.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var none [2]unix.CapUserData
	syscall.AllThreadsSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0)
	return nil
}
