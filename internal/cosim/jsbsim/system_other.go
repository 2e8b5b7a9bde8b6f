//go:build !linux

package jsbsim

import (
	"net"
	"syscall"
)

const hasQuickAck = false

func quickAcker(net.Conn) func() { return func() {} }

func childAttributes() *syscall.SysProcAttr { return nil }
