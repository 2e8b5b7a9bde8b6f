package fmu

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// inherit gives the helper its ends of the pipes, and names them in its arguments.
func inherit(cmd *exec.Cmd, requests, replies *os.File) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	for _, pipe := range []*os.File{requests, replies} {
		handle := syscall.Handle(pipe.Fd())
		err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT)
		if err != nil {
			return err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
		cmd.Args = append(cmd.Args, strconv.FormatUint(uint64(handle), 10))
	}
	return nil
}
