//go:build !linux

package link

import (
	"net"

	"github.com/fgtime/fgtime/steadyclock"
)

func askForStamps(*net.UDPConn) {}

func stampOf([]byte) steadyclock.Wall { return 0 }
