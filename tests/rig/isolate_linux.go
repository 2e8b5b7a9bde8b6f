package rig

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// MainIsolated is [Main] inside a new network namespace that has only loopback.
// Real peers need it: they listen on every interface without authentication.
// Its mounts are its own too. It needs root and the ip command.
func MainIsolated(m *testing.M) {
	const marker = "RIG_ISOLATED"
	if os.Getenv(marker) != "" {
		if out, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "bringing up loopback: %v\n%s", err, out)
			os.Exit(1)
		}
		Main(m)
	}
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "in a network namespace (needs root):", err)
		os.Exit(1)
	}
	os.Exit(0)
}
