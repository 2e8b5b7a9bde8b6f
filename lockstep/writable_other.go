//go:build !unix

package lockstep

import (
	"net"
	"time"
)

// newWritable bounds the wait of the next write, where it cannot rule it out.
func newWritable(conn *net.UDPConn) (func() bool, error) {
	return func() bool { return conn.SetWriteDeadline(time.Now().Add(time.Millisecond)) == nil }, nil
}
