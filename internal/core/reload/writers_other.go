//go:build !linux

package reload

// writers cannot tell here whether a file is open. A reload only waits for the files to stop changing.
type writers struct{}

func newWriters() *writers            { return &writers{} }
func (*writers) follow([]string)      {}
func (*writers) update() bool         { return false }
func (*writers) beingWritten() string { return "" }
func (*writers) close()               {}
