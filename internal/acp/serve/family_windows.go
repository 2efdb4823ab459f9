package serve

import (
	"os"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// family is an agent and the processes it started: a job object, which ends them all when its handle closes,
// even if the server is killed outright.
type family struct {
	kill func()
}

func startFamily(command *exec.Cmd) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	f := &family{kill: sync.OnceFunc(func() { _ = windows.CloseHandle(job) })}
	if err := startInJob(command, job); err != nil {
		f.kill()
		return nil, err
	}
	return f, nil
}

func startInJob(command *exec.Cmd, job windows.Handle) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(command.Process.Pid))
	if err == nil {
		defer windows.CloseHandle(process)
		err = windows.AssignProcessToJobObject(job, process)
	}
	if err != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	return err
}

// terminate kills, since Windows has no gentler way to ask.
func (f *family) terminate() {
	f.kill()
}

// descendants finds none outside the job, which no process can leave.
func (f *family) descendants() []*os.Process {
	return nil
}
