//go:build !windows

package fmu

import (
	"os"
	"os/exec"
)

// inherit gives the helper its ends of the pipes, and names them in its arguments.
func inherit(cmd *exec.Cmd, requests, replies *os.File) error {
	cmd.ExtraFiles = []*os.File{requests, replies}
	cmd.Args = append(cmd.Args, "3", "4")
	return nil
}
