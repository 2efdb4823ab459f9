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

// hostUsersInImage is where those ids begin on an image, whose own users have the low numbers.
// So the id 0 inside is never the host's.
const hostUsersInImage = 1 << 30

// namespaces returns the attributes of a PID 1 whose command is to run as the given user of the host.
func namespaces(user int, config *pid1.Config) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
	}
	if user != disk.SameUser {
		host := syscall.SysProcIDMap{Size: hostUsers}
		if config.Image != nil {
			host.ContainerID = hostUsersInImage
		}
		attributes.UidMappings = []syscall.SysProcIDMap{host, {ContainerID: config.UID, HostID: user, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{host, {ContainerID: config.GID, HostID: user, Size: 1}}
		attributes.GidMappingsEnableSetgroups = true
		if config.Image == nil {
			return attributes
		}
	} else {
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: config.UID, HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: config.GID, HostID: os.Getegid(), Size: 1}}
	}
	// PID 1 is not root in its namespace, and would lose its capabilities there on exec.
	for capability := range uintptr(unix.CAP_SETFCAP) {
		attributes.AmbientCaps = append(attributes.AmbientCaps, capability)
	}
	return attributes
}
