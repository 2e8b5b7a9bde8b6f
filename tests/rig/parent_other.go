//go:build !linux

package rig

import "os/exec"

func dieWithParent(*exec.Cmd) {}
