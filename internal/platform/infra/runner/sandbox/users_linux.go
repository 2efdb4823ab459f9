package sandbox

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox/pid1"
)

// hostUsers is how many of the host's ids, from 0, a root server's sandbox knows by their own numbers.
// PID 1 needs that to reach a toolchain in somebody's private home folder.
const hostUsers = 60000

// namespaces returns the attributes of a PID 1 whose command is to run as the given user of the host.
func namespaces(user int) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
	}
	if user != disk.SameUser {
		ids := []syscall.SysProcIDMap{{Size: hostUsers}, {ContainerID: pid1.User, HostID: user, Size: 1}}
		attributes.UidMappings, attributes.GidMappings = ids, ids
		attributes.GidMappingsEnableSetgroups = true
		return attributes
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: pid1.User, HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: pid1.User, HostID: os.Getegid(), Size: 1}}
	// PID 1 is not root in its namespace, and would lose its capabilities there on exec.
	for capability := range uintptr(unix.CAP_SETFCAP) {
		attributes.AmbientCaps = append(attributes.AmbientCaps, capability)
	}
	return attributes
}
