//go:build unix

package process

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// guardScript reads lines of process groups. Its input ends when this process does, and it then ends the groups of
// the last line. The kernel's own signal for a parent's death would reach only one process, and only on Linux.
const guardScript = `trap '' INT TERM HUP
while read -r line; do groups=$line; done
kill -s TERM -- $groups; kill -s CONT -- $groups; sleep "$1"; kill -s KILL -- $groups`

// A guard is a shell that ends a child if this process is killed. A nil one does nothing.
type guard struct {
	cmd    *exec.Cmd
	orders io.Writer
}

// startGuard returns nil on a system without a shell, such as a bare container.
func startGuard() *guard {
	cmd := exec.Command("/bin/sh", "-c", guardScript, "fgtime-guard", fmt.Sprint(leftoverTime.Seconds()))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	return &guard{cmd, orders}
}

func (g *guard) watch(groups []int) {
	if g == nil {
		return
	}
	var line []byte
	for _, group := range groups {
		line = fmt.Appendf(line, "-%d ", group)
	}
	_, _ = g.orders.Write(append(line, '\n')) // This fails only if the guard has gone.
}

func (g *guard) dismiss() {
	if g != nil {
		_ = g.cmd.Process.Kill() // Someone else may have killed it.
		_ = g.cmd.Wait()
	}
}
