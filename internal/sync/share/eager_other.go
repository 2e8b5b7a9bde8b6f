//go:build !unix

package share

import "net"

// tryWriter leaves all writing to the feed's goroutine, since a socket here has no write that cannot wait.
func tryWriter(net.Conn) func([]byte) int { return func([]byte) int { return 0 } }
