package process

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Signals are those that the parent of a child in the foreground should catch and pass on.
var Signals = []os.Signal{os.Interrupt}

// A group is a program in a job object, so that all that it starts can be ended with it.
type group struct {
	cmd *exec.Cmd
	job windows.Handle
}

func startGroup(cmd *exec.Cmd, options Options) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if !options.Foreground {
		cmd.SysProcAttr.CreationFlags = syscall.CREATE_NEW_PROCESS_GROUP // This keeps Ctrl-C from it.
	}
	for _, pipe := range options.Pipes {
		handle := syscall.Handle(pipe.Fd())
		err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT)
		if err != nil {
			return nil, err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
		cmd.Args = append(cmd.Args, strconv.FormatUint(uint64(handle), 10))
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	if !options.Outlives {
		err = endWithHandle(job)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	// Outside the job, the program itself can still be ended.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return &group{cmd: cmd, job: job}, nil
}

// endWithHandle makes a job end when its handle is closed, as it is when this process is killed.
func endWithHandle(job windows.Handle) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// Adopt does nothing, because no process leaves a job.
func (*Child) Adopt([]int) {}

func (g *group) wait() Status {
	_ = g.cmd.Wait() // The status is read from ProcessState.
	return Status{Code: g.cmd.ProcessState.ExitCode()}
}

func (*group) forward(os.Signal) {}

// Windows has no gentle way to end any program.
func (g *group) terminate() { g.kill() }

// kill ignores errors, which mean that the processes are gone already.
func (g *group) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.cmd.Process.Kill()
}

func (g *group) close() {
	g.kill()
	_ = windows.CloseHandle(g.job) // The handle is valid.
}
