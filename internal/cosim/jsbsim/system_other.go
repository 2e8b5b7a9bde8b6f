//go:build !linux

package jsbsim

import "net"

const hasQuickAck = false

func quickAcker(net.Conn) func() { return func() {} }
